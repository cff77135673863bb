from crackgen import Catalogue, CatalogueError, load_catalogue
from fissura.errors import Refused
from fissura.home import catalogue_folder


def installed_catalogue() -> Catalogue:
    """The built-in archetypes and facades, with this installation's own."""
    try:
        return load_catalogue(catalogue_folder())
    except CatalogueError as error:
        raise Refused(error) from error
