"""The HTML page: one file that works offline."""

from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from swarmkit.report.tables import Bold, cell_text


def page(template: str, /, **context: Any) -> str:
    """Fill a template of `templates/`, which extends `page.html`. Every value is escaped."""
    environment = Environment(
        loader=PackageLoader("swarmkit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = cell_text
    environment.tests["numeric"] = pd.api.types.is_numeric_dtype
    environment.tests["bold"] = lambda cell: isinstance(cell, Bold)
    return environment.get_template(template).render(context)
