#include "report/html/sections.h"

namespace gnntrain::html {
namespace {

constexpr const char* kColours = R"(
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --ink: #1a1f29; --soft: #565f6e;
  --rule: #dde1e7; --well: #eef0f4; --warn: #7a4100; --warn-bg: #fdeecf; --gain: #0b5d35; --gain-bg: #dcf4e5;
  --blue: #1f63c6; --orange: #b85209; --green: #0e7a5b; --purple: #8a45bd; --red: #c22b5c; --grey: #626b78; }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #111419; --card: #1b2028; --ink: #e7eaf0; --soft: #a3adbc;
    --rule: #333b48; --well: #272e39; --warn: #ffd28a; --warn-bg: #43300f; --gain: #9be5b9; --gain-bg: #153b27;
    --blue: #6aa8ff; --orange: #f5a04e; --green: #48c9a2; --purple: #c595f2; --red: #ff86a8; --grey: #9ba5b4; }
}
.hue0 { --hue: var(--blue); } .hue1 { --hue: var(--orange); } .hue2 { --hue: var(--green); }
.hue3 { --hue: var(--purple); } .hue4 { --hue: var(--red); } .hue5 { --hue: var(--grey); }
.dash1 { stroke-dasharray: 7 4; } .dash2 { stroke-dasharray: 2 3; }
.busy { background: var(--blue); }
.starved { background: repeating-linear-gradient(135deg, var(--orange) 0 2px, var(--card) 2px 6px); }
.blocked { background: radial-gradient(var(--grey) 1px, var(--card) 1.5px) 0 0 / 5px 5px; }
.read { background: repeating-linear-gradient(90deg, var(--green) 0 2px, var(--card) 2px 3px); }
.sample { background: repeating-linear-gradient(45deg, var(--green) 0 5px, var(--card) 5px 6px); }
.gather { background: repeating-linear-gradient(0deg, var(--purple) 0 4px, var(--card) 4px 5px); }
.transfer { background: radial-gradient(var(--card) 1px, var(--red) 1.5px) 0 0 / 5px 5px; }
.evaluate { background: repeating-linear-gradient(90deg, var(--grey) 0 2px, var(--card) 2px 4px); }
)";

constexpr const char* kLayout = R"(
* { box-sizing: border-box; margin: 0; padding: 0; min-width: 0; print-color-adjust: exact; }
body { max-width: 72rem; margin: auto; padding: clamp(.75rem, 3vw, 2rem); background: var(--page);
  color: var(--ink); font: 15px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums;
  overflow-wrap: anywhere; }
h1 { font-size: 1.7rem; line-height: 1.25; }
h2 { font-size: 1.1rem; margin: 2rem 0 .6rem; }
h3 { font-size: 1rem; margin-bottom: .6rem; }
h4 { font-size: .85rem; margin: 1rem 0 .3rem; color: var(--soft); }
main > section:first-child h2 { margin-top: 1rem; }
code, .config dl { font: .85rem/1.5 ui-monospace, Menlo, Consolas, monospace; }
summary { cursor: pointer; }
details[open] > summary { margin-bottom: .6rem; }
.note, dt, .none { color: var(--soft); }
.note { font-size: .85rem; font-weight: 400; margin-top: .4rem; }
.card, .tiles div { background: var(--card); border: 1px solid var(--rule); border-radius: 10px;
  padding: clamp(.75rem, 2vw, 1.1rem); break-inside: avoid; }
.cards, .tiles { display: grid; gap: .75rem; }
.row, .shut { grid-template-columns: repeat(auto-fit, minmax(min(20rem, 100%), 1fr)); }
.pairs { grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); }
.shut { gap: .35rem; } .shut .card { padding-block: .45rem; } .shut .card:has(> [open]) { grid-column: 1 / -1; }
.halves { display: grid; gap: .8rem 2.5rem; align-items: start;
  grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); }
.tiles { grid-template-columns: repeat(auto-fit, minmax(9.5rem, 1fr)); margin-top: .75rem; }
.tiles div { display: grid; align-content: space-between; padding-block: .6rem; }
.tiles dt { font-size: .8rem; }
.tiles dd { font-size: 1.35rem; font-weight: 600; }
.facts div { display: grid; grid-template-columns: 5.6rem 1fr; gap: .5rem; padding: .12rem 0; font-size: .87rem; }
.legend { display: flex; flex-wrap: wrap; gap: .2rem 1.1rem; margin-bottom: .6rem; font-size: .85rem; }
.legend li { display: flex; align-items: center; gap: .4rem; } .legend :is(i, svg) { flex: none; }
.swatch { width: 22px; height: 14px; border-radius: 3px; outline: 1px solid var(--rule); }
.badge { display: inline-block; min-width: 1.5rem; margin-right: .35rem; padding: 0 .25rem; border-radius: 5px;
  background: var(--hue); color: var(--card); font-size: .8rem; text-align: center; white-space: nowrap; }
.tag { display: inline-block; padding: 0 .5rem; border-radius: 1rem; font-size: .8rem; font-weight: 600; }
.warn { color: var(--warn); background: var(--warn-bg); } .gain { color: var(--gain); background: var(--gain-bg); }
p.warn { padding: .5rem .75rem; border-radius: 6px; margin-bottom: .75rem; }
)";

constexpr const char* kVerdictAndTables = R"(
.verdict { font-weight: 600; } .alone .verdict { font-size: clamp(1.1rem, 2.6vw, 1.35rem); line-height: 1.35; }
p code { display: inline-block; }
.verdict + *, .findings + p, p + .paste { margin-top: .5rem; }
.findings { padding-left: 1.2rem; } .advice { list-style: none; display: grid; gap: .9rem; }
.override { display: flex; flex-wrap: wrap; align-items: center; gap: .35rem .5rem; }
.advice .note { margin-top: .2rem; }
.paste { display: block; padding: .3rem .6rem; border: 1px solid var(--rule); border-radius: 6px;
  background: var(--well); white-space: pre-wrap; -webkit-user-select: all; user-select: all; }
table { width: 100%; border-collapse: collapse; font-size: .9rem; }
th, td { padding: .35rem 0 .35rem .6rem; text-align: right; vertical-align: baseline; font-weight: 400; }
th:first-child { padding-left: 0; text-align: left; }
thead th, .label { color: var(--soft); font-size: .8rem; }
tbody tr { border-top: 1px solid var(--rule); }
.overview { margin-top: 1rem; } .overview table { table-layout: fixed; } .overview thead th:first-child { width: 32%; }
.overview .run { font-weight: 600; } .keys { margin: 0; } .keys code { display: inline-block; margin-right: .4rem; font-size: .78rem; }
.label { display: none; }
.differences div { display: flex; flex-wrap: wrap; align-items: baseline; gap: .35rem .6rem; padding: .4rem 0; }
.differences div + div { border-top: 1px solid var(--rule); }
.differences dt { flex: 0 0 14rem; } .differences .badge { margin: 0 0 0 .2rem; }
.differences dd { padding: .2rem .4rem .2rem .6rem; border-radius: 6px; background: var(--well); }
.differences dd code { margin-right: .4rem; }
.config { columns: 18rem; column-gap: 2.5rem; } .config > div { padding-bottom: .8rem; break-inside: avoid; }
.config h4 { margin: 0; color: var(--ink); border-bottom: 1px solid var(--rule); }
.config dl div { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 1rem; }
@media (max-width: 56rem) {
  .differences dt { flex-basis: 100%; }
  .stacks, .stacks tbody, .label { display: block; } .stacks thead, .stacks .none { display: none; }
  .stacks tbody tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(8.5rem, 1fr)); padding: .5rem 0; }
  .stacks tbody tr:first-child { border: 0; padding-top: 0; }
  .stacks th { grid-column: 1 / -1; } .stacks td { padding: .1rem 0; text-align: left; }
}
)";

constexpr const char* kPictures = R"(
.meter { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline; gap: .15rem .75rem; }
.meter + .meter { margin-top: .7rem; }
.figures { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 .7rem; font-size: .8rem; color: var(--soft); }
.figures b { color: var(--ink); font-weight: 600; }
.bar { display: flex; flex: 0 0 100%; height: 18px; border-radius: 4px; overflow: hidden; background: var(--well);
  outline: 1px solid var(--rule); }
.op { font-size: .9rem; } .op .bar { height: 7px; outline: 0; } .op + .op { margin-top: .45rem; }
.op .figures { margin-left: auto; } .op b { min-width: 2.2rem; text-align: right; }
.ruler { position: relative; height: 1.3rem; font-size: .75rem; color: var(--soft); }
.ruler span { position: absolute; top: .15rem; transform: translateX(-50%); white-space: nowrap; }
.scores tbody :is(th, td) { white-space: nowrap; } .halves:has(.scores thead th:nth-child(6)) { grid-template-columns: 1fr; }
.range { margin: 0; font-size: .75rem; } .confusion, .scores { overflow-x: auto; } .confusion.wide { grid-column: 1 / -1; }
.confusion :is(th, td) { padding: .25rem .45rem; white-space: nowrap; } .confusion.wide table { font-size: .8rem; }
.confusion tbody td { background: color-mix(in srgb, var(--blue) var(--share), var(--card)); }
@media (max-width: 480px) { .scores table { font-size: .75rem; } .scores :is(th, td) { padding-inline: .15rem; }
  .scores :is(thead, tbody) th, .scores .range { white-space: normal; } }
.timeline { padding-right: 1rem; font-size: .8rem; }
.track { display: grid; grid-template-columns: 5.8rem 1fr; gap: .3rem; align-items: center; margin-bottom: 4px; }
.lane { position: relative; height: 24px; background: var(--well); }
.lane i { position: absolute; top: 0; bottom: 0; min-width: 1px; box-shadow: -1px 0 var(--card); }
.lane .inside { top: 8px; }
.chart h3 { margin-bottom: 1rem; } .chart > :not(h3) { margin-left: calc(var(--gutter) + .3rem); margin-right: .8rem; font-size: .75rem; }
.chart .note { margin-top: 0; text-align: center; } .chart .ruler { margin-top: .35rem; }
.plot { position: relative; height: clamp(11rem, 24vw, 14rem); }
.plot svg { position: absolute; width: 100%; height: 100%; overflow: visible; }
.level { position: absolute; width: 100%; border-top: 1px solid var(--rule); }
.level span { position: absolute; right: calc(100% + .5rem); transform: translateY(-50%); color: var(--soft); white-space: nowrap; }
polyline { fill: none; stroke: var(--hue); stroke-width: 2; stroke-linejoin: round; vector-effect: non-scaling-stroke; }
.dot { width: 8px; height: 8px; border-radius: 50%; background: var(--hue); }
.dot.best { width: 11px; height: 11px; background: var(--card); border: 2.5px solid var(--hue, var(--ink)); }
.plot .dot { position: absolute; transform: translate(-50%, 50%); }
.several .curves:has(li[tabindex]:is(:hover, :focus)) .plot :is(polyline, .dot) { opacity: var(--picked, .12); }
)";

}  // namespace

Html style_sheet(std::size_t runs) {
  Html sheet = {std::string(kColours) + kLayout + kVerdictAndTables + kPictures};
  // Pointing at a name in the legend fades the other runs' lines.
  for (std::size_t number = 1; runs > 1 && number <= runs; ++number) {
    sheet += markup(".curves:has(li.n{0}:is(:hover, :focus)) .n{0} {{ --picked: 1; }}\n", number);
  }
  return sheet;
}

}  // namespace gnntrain::html
