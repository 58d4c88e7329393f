#pragma once

namespace looplift::report {

/// The classes k0 to k10 are the colours of the kinds: green for the device, red for copies.
inline constexpr char style[] = R"(
:root { color-scheme: light dark; --line: #8884; --faint: #8881; --dim: light-dark(#59636e, #9aa4af) }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1040px; margin: 24px auto; padding: 0 16px }
h1 { font-size: 22px; margin: 0 } h2 { font-size: 18px; margin: 28px 0 8px } h3 { font-size: 15px; margin: 16px 0 4px }
p { margin: 4px 0 } a { color: light-dark(#0b5cad, #6cb6ff); text-decoration: none }
.note, th, .number { color: var(--dim) } .note, th { font-size: 13px }
code, .source { font: 13px/1.5 ui-monospace, monospace; tab-size: 4 }
ol { padding: 0; margin: 0; list-style: none }
li { border: 1px solid var(--line); border-left: 4px solid #d1495b; border-radius: 4px; padding: 8px 12px; margin: 8px 0; overflow-wrap: anywhere }
li code { display: block; background: var(--faint); padding: 2px 8px; margin: 4px 0 }
.saving { float: right; font-weight: 600 }
.bar { display: flex; height: 18px; margin: 4px 0; overflow: hidden } .bar i, .key i { background: var(--colour) }
.key { white-space: nowrap; margin-right: 14px; font-size: 13px } .key i { display: inline-block; width: 10px; height: 10px; margin-right: 4px }
.scroll { overflow-x: auto } table { border-collapse: collapse; width: 100% }
th, td { text-align: left; padding: 3px 8px; vertical-align: top; border-bottom: 1px solid var(--line) }
th { font-weight: 400 } .right { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.source td { border: 0; padding: 0 8px; white-space: pre } .source td:last-child { width: 100% }
.source .bar { width: 90px; height: 11px; margin: 4px 0 0 } .source .busy { background: var(--faint) }
.source :target { outline: 2px solid #d1495b } .source .gap td { border-top: 1px dashed var(--line); height: 4px }
svg { width: 100%; display: block } svg text { font-size: 11px; fill: var(--dim) } rect { fill: var(--colour) } .lane { fill: var(--faint) }
.k0 { --colour: #2a9d66 } .k1 { --colour: #1b7f8c } .k2 { --colour: #ee8434 } .k3 { --colour: #d1495b }
.k4 { --colour: #8cc084 } .k5 { --colour: #e3b505 } .k6 { --colour: #9b72cf } .k7 { --colour: #a4604a }
.k8 { --colour: #b8a47e } .k9 { --colour: #e58fb8 } .k10 { --colour: #3d7dd8 } .k11 { --colour: #8d99ae }
)";

} // namespace looplift::report
