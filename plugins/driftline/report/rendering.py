"""The template environment, and the Content-Security-Policy that its pages satisfy."""

import base64
import hashlib
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from driftline.report import charts, formats, wording

_TEMPLATES = files("driftline.report") / "templates"
_SCRIPT = (_TEMPLATES / "sort.js").read_text(encoding="utf-8")
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()

# Styles are allowed by kind, not by hash, so that reports stored by an earlier release keep their look.
CONTENT_SECURITY_POLICY = (
    f"default-src 'none'; script-src 'sha256-{_SCRIPT_HASH}'; style-src 'unsafe-inline'; "
    "base-uri 'none'; form-action 'self'"
)
NAVIGATION_SLOT = Markup("<!--navigation-->")
"""Where a server may put links into a stored report."""


def create_environment(*packages: str) -> Environment:
    """An environment over the reports' templates and those in each package's `templates` folder."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "driftline.report")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        auc=formats.auc,
        counted=formats.count,
        moment=formats.moment,
        p_value=formats.p_value,
        percent=formats.percent,
        period=formats.period,
        prose=formats.prose,
        sentence=formats.sentence,
    )
    environment.globals.update(
        charts=charts,
        wording=wording,
        policy=CONTENT_SECURITY_POLICY,
        navigation_slot=NAVIGATION_SLOT,
        script=Markup(_SCRIPT),
        stylesheet=Markup((_TEMPLATES / "style.css").read_text(encoding="utf-8")),
    )
    return environment
