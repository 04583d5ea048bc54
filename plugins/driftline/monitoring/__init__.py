"""The use cases. Operators, the command line and replays all call these, so they cannot disagree."""
