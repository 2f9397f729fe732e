"""Text that leads to one person."""

import re

_CONTACT_DETAILS = r"""(?x)
    \d{7} | \d{3} \W \d{2,3} \W \d{4}       # a record or telephone number
    | \w @ \w                               # an e-mail address
    """


def has_contact_details(text: str) -> bool:
    """Whether a `text`, such as the name of a small group, holds a record number, a phone number or an email."""
    return re.search(_CONTACT_DETAILS, text) is not None
