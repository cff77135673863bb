from django.conf import settings

from crackgen import Catalogue, CatalogueError, load_catalogue
from fissura.errors import Refused


def installed_catalogue() -> Catalogue:
    """The built-in archetypes and facades, with this installation's own."""
    try:
        return load_catalogue(settings.HOME / "catalogue")
    except CatalogueError as error:
        raise Refused(error) from error
