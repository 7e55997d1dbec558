"""A verdict or a benchmark as a short table: for a terminal, a notebook or a pull request."""

import html
import math
import re
import statistics
import textwrap
from typing import Any

from hotkernels.timing.intervals import Ratio, speedup
from hotkernels.verdict import Rewrite, Verdict

from . import terminal, text


def measurements(verdict: Verdict) -> list[dict[str, Any]]:
    record, rows = verdict.record, []
    wrong = {rewrite.name for rewrite in verdict.rewrites if not rewrite.ok}
    for case in record.cases:
        for name in record.labels:
            timing, base = (
                None if n in wrong else case.timings.get(n) for n in (name, record.baseline)
            )
            ratio = speedup(base.blocks, timing.blocks) if timing and base else None
            rows.append(
                {
                    "function": name,
                    "size": case.n,
                    **({"shape": case.series} if any(c.series for c in record.cases) else {}),
                    "ok": name not in wrong,
                    "seconds": statistics.geometric_mean(timing.blocks) if timing else math.nan,
                    "speedup": ratio.value if ratio else math.nan,
                    "low": ratio.low if ratio else math.nan,
                    "high": ratio.high if ratio else math.nan,
                    "peak_bytes": timing.peak_bytes if timing else None,
                    "verdict": _speed(ratio)
                    if ratio and name != record.baseline
                    else "WRONG"
                    if name in wrong
                    else case.untimed.get(name, "reference" if name == record.baseline else "–"),
                }
            )
    return rows


def as_text(verdict: Verdict) -> str:
    remarks = [f"{heading}\n{textwrap.indent(body, '  ')}" for heading, body in _remarks(verdict)]
    return "\n\n".join([*map(terminal.table, _tables(verdict)), *remarks])


def as_html(verdict: Verdict) -> str:
    def row(cells: list[str], tag: str) -> str:
        inner = (f'<{tag} style="text-align:left">{html.escape(cell)}</{tag}>' for cell in cells)
        return f"<tr>{''.join(inner)}</tr>"

    tables = [
        f"<table>{row(head, 'th')}{''.join(row(cells, 'td') for cells in body)}</table>"
        for head, *body in _tables(verdict)
    ]
    remarks = [
        f'<b>{html.escape(heading)}</b><pre style="white-space:pre-wrap">{html.escape(body)}</pre>'
        for heading, body in _remarks(verdict)
    ]
    return "".join(tables + remarks)


def as_markdown(verdict: Verdict) -> str:
    def literal(words: str) -> str:
        return re.sub(r"([\\`*_|<>\[\]#&~])", r"\\\1", " ".join(words.split("\n")))

    def table(head: list[str], *body: list[str]) -> str:
        lines = [map(literal, head), ["---"] * len(head), *(map(literal, cells) for cells in body)]
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)

    remarks = [
        f"**{literal(heading)}**\n\n{textwrap.indent(body, '    ')}"
        for heading, body in _remarks(verdict)
    ]
    return "\n\n".join([*(table(*rows) for rows in _tables(verdict)), *remarks]) + "\n"


def _tables(verdict: Verdict) -> list[list[list[str]]]:
    checked = [["rewrite", f"against {verdict.record.baseline}", "probes"]]
    checked += [[r.name, "agrees" if r.ok else "WRONG", _tried(r)] for r in verdict.rewrites]
    timed = [
        [
            row["function"],
            " ".join(filter(None, [f"{row['size']:,}", row.get("shape")])),
            "–" if math.isnan(row["seconds"]) else text.seconds(row["seconds"]),
            row["verdict"],
        ]
        for row in measurements(verdict)
    ]
    return [
        checked,
        *([[["function", "size", "time", "speed (95% interval)"], *timed]] if timed else []),
    ]


def _tried(rewrite: Rewrite) -> str:
    if not rewrite.ok:
        return f"stopped at {rewrite.failures[0].probe}"
    dropped = sum(rewrite.dropped.values())
    return f"{sum(rewrite.tried.values())} made" + f", {dropped} dropped" * bool(dropped)


def _remarks(verdict: Verdict) -> list[tuple[str, str]]:
    remarks = [
        (f"{r.name} fails", str(failure)) for r in verdict.rewrites for failure in r.failures
    ]
    remarks += [(f"Notes on {r.name}", "\n".join(r.notes)) for r in verdict.rewrites if r.notes]
    if agreeing := [rewrite for rewrite in verdict.rewrites if rewrite.ok]:
        tried = dict.fromkeys(name for rewrite in agreeing for name in rewrite.tried)
        dropped = dict.fromkeys(name for rewrite in agreeing for name in rewrite.dropped)
        lines = [", ".join(["your call", *tried])]
        lines += [
            f"dropped where the reference raised, overflowed or was unstable: {', '.join(dropped)}"
        ] * bool(dropped)
        remarks.append(("Tried", "\n".join(textwrap.fill(line, 96) for line in lines)))
    return remarks


def _speed(ratio: Ratio) -> str:
    shown = ratio.inverse if ratio.verdict == "slower" else ratio
    span = f"({text.times(shown.low)[:-1]}–{text.times(shown.high)[:-1]})"
    if ratio.verdict == "no detectable difference":
        return f"{ratio.verdict} {span}"
    return f"{text.times(shown.value)} {ratio.verdict} {span}"
