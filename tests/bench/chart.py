"""Draws the README's chart: a pair of bars for each job, as SVG."""

from xml.sax.saxutils import escape

WIDTH, LABELS, BARS, TOP, ROW, BAR = 760, 270, 420, 64, 46, 16
COLOURS = ("#9aa0a6", "#1a73e8")


def text(x, y, words, style=""):
    return f'<text x="{x:.0f}" y="{y}" {style}>{escape(words)}</text>'


def box(x, y, width, colour):
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{BAR}" fill="{colour}"/>'


def draw(title, series, rows):
    """`series` names the two bars. Each row is a label and its two times in seconds."""
    height = TOP + ROW * len(rows)
    scale = BARS / max(max(times) for _, *times in rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
        ' font-family="sans-serif" font-size="13" fill="#202124" role="img">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>',
        text(12, 22, title, 'font-size="15" font-weight="bold"'),
    ]
    for at, (name, colour) in enumerate(zip(series, COLOURS, strict=True)):
        x = LABELS + 180 * at
        parts += [box(x, 34, BAR, colour), text(x + BAR + 6, 47, name)]
    for number, (label, *times) in enumerate(rows):
        y = TOP + ROW * number
        parts.append(text(LABELS - 10, y + BAR + 5, label, 'text-anchor="end"'))
        for at, (seconds, colour) in enumerate(zip(times, COLOURS, strict=True)):
            top, width = y + at * (BAR + 2), seconds * scale
            parts.append(box(LABELS, top, width, colour))
            parts.append(text(LABELS + width + 6, top + 13, f"{seconds:.1f} s"))
    return "\n".join([*parts, "</svg>", ""])
