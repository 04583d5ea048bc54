"""The maths of one check: frames in, a frozen result out. `compare` tells the story, and docs/verdicts.md the why."""
