"""The read-only status pages: HTML from the server, with no script and no outside asset."""

from nextlabel.api.status import error_pages, filters
from nextlabel.api.status.views import blueprint

__all__ = ["blueprint"]

blueprint.after_app_request(error_pages.for_browsers)
for _name, _filter in filters.FILTERS.items():
    blueprint.add_app_template_filter(_filter, _name)
