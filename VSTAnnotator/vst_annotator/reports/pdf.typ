// The PDF's template. Its input is a Layout; see document/layout.py.
#let layout = json(bytes(sys.inputs.layout))
#let report = layout.document
#let (accent, quiet, draft, reader) = (rgb("1f4e79"), rgb("414a55"), rgb("8a5a00"), rgb("1d6b45"))
#let small(body) = text(size: 8pt, fill: quiet, body)

// The stamp is a keyword too, as only the metadata can be searched in the file's bytes.
#set document(title: report.title, keywords: if layout.stamp == "" { () } else { layout.stamp })
// Typst brings this font. Letters that it lacks come from any font on the computer.
#set text(font: "Libertinus Serif", size: 10pt, lang: "en")
#set par(leading: 0.5em, spacing: 0.75em)
#set page(
  paper: "a4",
  margin: (x: 17mm, top: 13mm, bottom: 17mm),
  footer: context small(grid(
    columns: (auto, 1fr, auto),
    column-gutter: 1em,
    if layout.signed [Signed] else { text(fill: draft)[*Draft, not signed*] },
    ("Patient", "Patient ID", "Case", "Study date")
      .filter(label => report.header.at(label, default: "not given") != "not given")
      .map(label => label + " " + report.header.at(label))
      .join(" · "),
    counter(page).display("1 / 1", both: true),
  )),
)
// A long name without spaces must break, or it would run off the sheet.
#show regex("[!-~]{40,}"): word => word.text.clusters().join(sym.zws)
// A measurement stays on one line.
#show regex("[0-9*] (mm|HU|mL)| [×=] "): words => words.text.replace(" ", sym.space.nobreak)
#show heading: set block(above: 1em, below: 0.6em)
#show heading.where(level: 1): set text(size: 10pt, fill: accent, tracking: 0.06em)
#show heading.where(level: 1): upper
#show heading.where(level: 2): set text(size: 10.5pt)

#let show-passage(passage) = {
  if passage.label != "" { strong(passage.label) + " " }
  passage.text
}

#let show-figure(figure) = {
  image(figure.content, width: 100%, alt: figure.caption)
  v(3pt, weak: true)
  par(leading: 0.35em, small(figure.caption))
}

#let show-cell(cell) = {
  if cell.style == "strong" { strong(cell.text) }
  else if cell.style == "struck" { strike(cell.text) }
  else { text(fill: (proposed: draft, decided: reader).at(cell.style, default: black), cell.text) }
}

#let show-table(data) = table(
  columns: data.widths.values().map(share => share * 1%),
  inset: (left: 0pt, right: 6pt, y: 2.5pt),
  stroke: (_, row) => if row > 0 { (top: 0.3pt + luma(200)) },
  table.header(..data.widths.keys().map(small)),
  ..data.rows.flatten().map(show-cell),
)

#text(size: 18pt, weight: "bold", report.title)
#v(-2pt)
#report.header.pairs().map(((label, value)) => box(text(fill: quiet, label) + " " + value)).join(h(1.4em) + " ")

#block(
  width: 100%,
  inset: (x: 7pt, y: 5pt),
  fill: if layout.signed { rgb("ecf7f1") } else { rgb("fff7e3") },
  stroke: (left: 2.5pt + if layout.signed { reader } else { draft }),
  strong(report.standing),
)

#for section in report.sections {
  let passages = section.passages.map(show-passage)
  if section.heading == "Impression" {
    block(width: 100%, inset: 7pt, above: 1.1em, fill: rgb("eef3f8"), {
      heading(section.heading)
      if passages.len() > 1 { list(spacing: 0.7em, ..passages) } else { passages.join() }
    })
  } else {
    heading(section.heading)
    for (passage, shown) in section.passages.zip(passages) {
      // The lesions of a group stand close under it.
      if passage.text.starts-with("– ") { block(above: 0.5em, inset: (left: 1em), shown) } else { par(shown) }
    }
  }
}

#if report.checks.len() > 0 {
  set text(size: 9pt)
  set par(leading: 0.4em, spacing: 0.5em)
  block(inset: (left: 7pt, y: 2pt), stroke: (left: 1.5pt + draft), report.checks.map(par).join())
}

#let columns = calc.max(3, ..layout.figures.map(array.len))
#for row in layout.figures {
  block(breakable: false, grid(columns: (1fr,) * columns, column-gutter: 4pt, ..row.map(show-figure)))
}
#let small-print = {
  set par(leading: 0.4em)
  set text(size: 8pt, fill: quiet)
  (..report.small_print, layout.stamp).join(h(0.6em) + " ")
}
#if layout.plot == none { block(above: 1em, small-print) } else {
  block(breakable: false, grid(columns: (1fr, 1fr), column-gutter: 1em, align: bottom, show-figure(layout.plot), small-print))
}

#pagebreak()
#set text(size: 8.5pt)
#set par(leading: 0.4em, spacing: 0.6em)
= Appendix: measurements and evidence

#for part in layout.appendix {
  heading(level: 2, part.heading)
  let lines = part.lines.map(par).join()
  if part.figure == none { block(sticky: part.tables.len() > 0, lines) } else {
    block(breakable: false, sticky: true, grid(columns: (34mm, 1fr), column-gutter: 8pt, show-figure(part.figure), lines))
  }
  part.tables.map(show-table).join()
}
