"""Templates to one self-contained page, with everything from the user escaped."""

import jinja2
from markupsafe import Markup

from pyfuthark import __version__


def render(package: str, template: str, /, **values: object) -> str:
    """Fill in a template from `package`'s templates directory, which may use the shared ones."""
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(package), jinja2.PackageLoader(__package__)])
    environment = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}

    def inline(name: str) -> Markup:
        """One of our scripts or stylesheets, as it is: these are not templates."""
        return Markup(loader.get_source(environment, name)[0])

    return environment.get_template(template).render(values, inline=inline, version=__version__)
