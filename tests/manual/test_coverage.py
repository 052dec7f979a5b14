"""The manual's links and tables are whole, and it names all that the product has."""

import importlib
import re

import pytest
import typer

import accelscope
from accelscope.backends.registry import BUILT_IN
from accelscope.cli import VERBS
from accelscope.findings import rules
from accelscope.findings.tables import TABLES
from tests.manual.pages import PAGES, ROOT, anchors, links, prose, quoted_words
from tests.support import sample

# Types, functions and aliases, by how each header declares or prefixes them.
DECLARED = {
    "ascend-mspti": r"\bmspti[A-Z]\w+",
    "ascend-hccl-dfx": r"(?:class|struct|define) (?!IMPL)(\w+)",
    "cambricon-mlu-op-internal-api": r"\bmluOp(?:Internal|Subscriber|Event)\w+",
    "intel-npu-graph-profiling": r"\bze_(?!result_t|device_handle_t)\w+(?:_t|_info)\b",
    "sycl-pi": r"(?m)^(?:using |enum (?:class )?|class |(?!//|#)\S.*[ *&](?=\w+\())(\w+)",
}


def test_every_link_leads_somewhere():
    broken = []
    for page, text in PAGES.items():
        for name, anchor in links(text):
            target = (ROOT / page).parent / name if name else ROOT / page
            if not target.exists() or (anchor and anchor not in anchors(target.read_text("utf-8"))):
                broken.append(f"{page}: {name}#{anchor}")
    assert not broken


def test_each_tables_rows_are_of_one_width():
    for page, text in PAGES.items():
        for table in re.findall(r"(?m)(?:^\|.*\n)+", prose(text)):
            rows = table.replace(r"\|", "").splitlines()
            assert len({row.count("|") for row in rows}) == 1, (page, rows[0])
            assert rows[1].startswith("|---"), (page, rows[0])


def test_the_readmes_list_every_page_and_example():
    listed = {name for name, _ in links(PAGES["README.md"])}
    assert {page for page in PAGES if page.startswith("docs/")} <= listed
    examples = {path.parent.name for path in ROOT.glob("examples/*/*")}
    assert examples <= quoted_words(PAGES["examples/README.md"])


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("verbs", VERBS),
        ("python", dir(accelscope)),
        ("report", TABLES),
        ("backends", BUILT_IN),
        ("findings", [rule.name for rule in rules.BUILT_IN]),
        ("architecture", [path.parent.name for path in ROOT.glob("src/*/*/__init__.py")]),
    ],
)
def test_a_page_names_all_of_its_subject(page, names):
    assert not set(names) - quoted_words(PAGES[f"docs/{page}.md"])


@pytest.mark.parametrize("verb", VERBS)
def test_every_option_has_help_and_is_in_the_manual(verb):
    app = typer.Typer(add_completion=False)
    app.command()(getattr(importlib.import_module(f"accelscope.cli.{verb}"), verb))
    mentioned = set(re.findall(r"-[\w-]+", "\n".join(PAGES.values())))
    for parameter in typer.main.get_command(app).params:
        assert parameter.help, parameter.name
        assert parameter.param_type_name == "argument" or mentioned & set(parameter.opts)


@pytest.mark.parametrize("header", DECLARED)
def test_all_that_a_vendors_header_declares_is_mapped(header):
    path = sample(f"interfaces/{header}.h{'pp' * (header == 'sycl-pi')}.txt")
    if not path.exists():
        pytest.skip("the samples hold no interfaces/")
    declared = set(re.findall(DECLARED[header], path.read_text("utf-8")))
    assert declared and not declared - quoted_words(PAGES["docs/interfaces.md"])


def test_the_tests_that_the_mapping_names_exist():
    code = "".join(path.read_text("utf-8") for path in ROOT.glob("tests/**/test_*.py"))
    named = set(re.findall(r"`(test_\w+)`", PAGES["docs/interfaces.md"]))
    assert not named - set(re.findall(r"def (test_\w+)", code))
