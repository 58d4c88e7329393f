"""Draws the figures as an SVG: looplift's speed as a bar, and a mark for each other peer."""

from xml.sax.saxutils import escape

from .figures import NOISE, PEERS, Figures, Row

MARGIN, LABELS, PANEL, GAP, TOP, LINE = 16, 215, 250, 70, 112, 20
# Shapes as well as colours tell the peers apart.
MARKS = {"cuda": "M-1.5 -8h3v16h-3z", "openacc": "M0 -5.5l5.5 5.5l-5.5 5.5l-5.5 -5.5z",
         "openmp": "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0z"}
# The chart has its own background, so it reads on a page of either colour.
STYLE = """
text { font: 12px sans-serif; fill: #1f2328 }
.title { font-size: 14px } .title, .head { font-weight: bold }
.page { fill: #ffffff } .grid { stroke: #d0d7de }
.looplift { fill: #7db7f0 } .loss { fill: #f2a65a }
.cuda { fill: #1f2328 } .openacc { fill: #8250df } .openmp { fill: #116329 }
@media (prefers-color-scheme: dark) {
  text, .cuda { fill: #e6edf3 } .page { fill: #0d1117 } .grid { stroke: #3d444d }
  .looplift { fill: #1f62b8 } .loss { fill: #a8540c }
  .openacc { fill: #d2a8ff } .openmp { fill: #7ee787 }
}
"""


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "label") -> str:
    """`y` is the middle of the line."""
    return (f'<text class="{style}" x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}">'
            f"{escape(words)}</text>")


def bar(x: float, y: float, width: float, style: str) -> str:
    return f'<rect class="{style}" x="{x:.1f}" y="{y - 6:.1f}" width="{width:.1f}" height="12"/>'


def mark(x: float, y: float, peer: str) -> str:
    return f'<path class="{peer}" transform="translate({x:.1f} {y:.1f})" d="{MARKS[peer]}"/>'


def legend(peers: list[str], y: float) -> list[str]:
    keys = [(peer, PEERS[peer]) for peer in peers]
    if "looplift" in peers:
        keys.insert(1, ("loss", f"looplift, over {NOISE - 1:.0%} slower"))
    parts, x = [], float(MARGIN)
    for style, words in keys:
        parts += [mark(x + 8, y, style) if style in MARKS else bar(x, y, 16, style),
                  text(x + 22, y, words)]
        x += 44 + 6.6 * len(words)
    return parts


def speeds(row: Row, left: float, y: float) -> list[str]:
    times = row.times()
    shares = {peer: min(times.values()) / time for peer, time in times.items()}
    parts = []
    if ours := shares.pop("looplift", None):
        parts += [bar(left, y, PANEL * ours, "loss" if row.is_loss() else "looplift"),
                  text(left + PANEL + 42, y, f"{ours:.0%}", "end")]
    elif "looplift" in row.cells:
        parts.append(text(left + PANEL / 2, y, row.cells["looplift"].note, "middle", "head"))
    return parts + [mark(left + PANEL * share, y, peer) for peer, share in shares.items()]


def chart(figures: Figures) -> str:
    titles = list(dict.fromkeys(row.title for row in figures.rows))
    types = list(dict.fromkeys(row.type for row in figures.rows))
    width, bottom = MARGIN + LABELS + 2 * (PANEL + GAP), TOP + LINE * len(titles)
    height = bottom + 2 * MARGIN
    heading = "Speed as a share of the fastest of all"
    parts = [f"<title>{heading}</title>", f"<style>{STYLE}</style>",
             f'<rect class="page" width="{width}" height="{height}" rx="6"/>',
             text(MARGIN, 22, heading, style="title"), text(MARGIN, 42, figures.machine),
             *legend(figures.peers, 68)]
    middles = {title: TOP + LINE * (index + 0.5) for index, title in enumerate(titles)}
    parts += [text(MARGIN + LABELS - 12, y, title, "end") for title, y in middles.items()]
    for index, type in enumerate(types):
        left = MARGIN + LABELS + index * (PANEL + GAP)
        parts.append(text(left, TOP - 12, type, style="head"))
        for share in (0, 0.25, 0.5, 0.75, 1):
            x = left + PANEL * share
            parts += [f'<path class="grid" d="M{x:.1f} {TOP}V{bottom}"/>',
                      text(x, bottom + 12, f"{share:.0%}", "middle")]
        for row in figures.rows:
            if row.type == type:
                parts += speeds(row, left, middles[row.title])
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" '
                      f'height="{height}" viewBox="0 0 {width} {height}">', *parts, "</svg>\n"])
