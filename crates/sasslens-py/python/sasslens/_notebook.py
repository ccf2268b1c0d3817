"""Shows a terminal's text in a notebook."""

import html
import re

# The colours are legible on light and dark pages alike.
_STYLES = {
    "1": "font-weight:bold",
    "2": "opacity:.65",
    "31": "color:#e5484d",
    "32": "color:#2f9e5b",
    "33": "color:#bf8700",
    "34": "color:#3b82f6",
    "35": "color:#b05ce0",
    "36": "color:#1597a8",
}


def to_html(colored: str) -> str:
    """Turns colour codes into styles. All other text stays text."""
    parts = []
    styles: list[str] = []
    for code, text in re.findall(r"\x1b\[(\d*)m|([^\x1b]+)", colored):
        if not text:
            styles = [*styles, _STYLES[code]] if code in _STYLES else []
        elif styles:
            parts.append(f'<span style="{";".join(styles)}">{html.escape(text)}</span>')
        else:
            parts.append(html.escape(text))
    return f'<pre style="white-space:pre;overflow-x:auto;line-height:1.3">{"".join(parts)}</pre>'
