"""The encoding of a text file whose encoding was not given."""

import chardet

# Telling code pages apart takes statistics, whose answer for a few words can differ from one night's file to the next.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")


def encoding_of(sample: bytes) -> str:
    found = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    return found["encoding"] or "utf-8"  # which then refuses what is not text
