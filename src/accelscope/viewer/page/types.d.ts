// What the server sends. Times are nanoseconds from the first event.

type Span = [begin: number, finish: number];

interface Place {
  host: string | null;
  rank: number | null;
}

interface TrackNode extends Place {
  id: number;
  title: string;
  shape: "group" | "lanes" | "busy" | "level";
  depth: number;
  lanes: number;
  folded: boolean;
  unit?: string;
  extent?: [number, number];
}

interface About {
  title: string;
  program: string | null;
  length: number;
  /** The length, and the room after it for events that never ended. */
  extent: number;
  events: number;
  untimed: number;
  windows: (Place & { span: Span })[];
  categories: string[];
  present: string[];
  health: string[];
  notes: string[];
  nodes: TrackNode[];
  lacksMemory: boolean;
}

/** Where an event is drawn. */
interface Spot {
  id: number;
  track: number;
  lane: number;
  start: number;
  end: number;
  label: string;
  category: string;
  unfinished: boolean;
}

type Box = [id: number, start: number, end: number, label: number, style: number];

/** One row of the screen. Its strings are base64, with a value for each pixel. */
interface Strip {
  boxes?: Box[];
  labels?: string[];
  shade?: string;
  style?: string;
  tiers?: Record<string, string>;
  values?: string;
}

interface Frame {
  view: Span;
  width: number;
  strips: Record<string, Strip>;
  lit: Record<number, string[]>;
}

interface Details {
  spot: Spot;
  name: string;
  kind: string;
  place: string;
  fields: [string, string][];
  args: [string, string][];
}

interface Relations {
  chain: Spot[];
  source: string | null;
  launches: Spot[];
  launched: Spot[];
  launchedCount: number;
}

interface Split {
  title: string;
  parts: Record<string, number>;
}

interface Named {
  rows: { name: string; category: string; count: number; total_ns: number }[];
  more: number;
}

interface Totals {
  events: number;
  devices: Split[];
  device: Named;
  host: Named;
}

interface Finding {
  rule: string;
  summary: string;
  evidence: string;
  advice: string;
  where: string | null;
  span: Span;
  spot: Spot | null;
}

interface Summary {
  findings: Finding[];
  notChecked: [string, string][];
  split: Split | null;
  clocksDisagree: boolean;
  tabs: [string, string][];
}

interface CriticalPath {
  key: string;
  step: number | null;
  begin: number;
  finish: number;
  tracks: number[];
  causes: { cause: string; total_ns: number; share: number; largest: string | null }[];
}

interface Histogram {
  low: number;
  high: number;
  counts: number[];
}

interface Table {
  columns: { name: string; isText: boolean }[];
  rows: Record<string, any>[];
  count: number;
}

interface Flame {
  nodes: {
    node: number;
    depth: number;
    name: string;
    category: string;
    offset: number;
    launched: number;
    total_ns: number;
  }[];
  width: number;
  whole: number;
}

type Cell = [row: number, column: number, step: number, value: number, begin: number, ns: number];

interface Heat {
  measures: string[];
  measure: string;
  rows: { rank: number | null; title: string }[];
  columns: number[];
  cells: Cell[];
}

// What the page keeps.

/** A node that is not inside a folded one, with its place down the timeline. */
interface Band {
  node: TrackNode;
  folded: boolean;
  top: number;
  height: number;
}

/** A lane of a band, or all of a band that shows no lanes. `top` is on the canvas. */
interface Row {
  key: string;
  band: Band;
  lane: number | null;
  top: number;
  height: number;
}

interface State {
  about: About;
  nodes: TrackNode[];
  view: Span;
  top: number;
  /** The canvas, in CSS pixels. */
  size: [width: number, height: number];
  /** The nodes that are not folded as they were at first. */
  toggled: number[];
  event: number | null;
  spot: Spot | null;
  arrows: [from: Spot, to: Spot][];
  span: Span | null;
  search: string;
  /** The critical path that is asked for, and the one that the server has ready. */
  path: string;
  lit: string;
  frame: Frame | null;
  table: string;
  /** A column's name, after a minus if the largest come first. */
  sort: string;
  flame: number | null;
  measure: string;
}
