"""What every picture of a trace shares: named tracks, lanes, density and colours."""
