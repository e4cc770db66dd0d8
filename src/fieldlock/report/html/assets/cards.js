// Draws one change: its heading, its findings, what follows from it, and its diff.

function findingView(finding) {
  const [first, second] = finding.values;
  const plain = (text) => diffLine(`  ${text}`);
  const values = second
    ? [diffLine(`- ${first}`, second), diffLine(`+ ${second}`, first)]
    : firstOf([...finding.members, ...finding.values], plain, { noun: "line", first: 10, step: 500 });
  return element(
    `div.finding.${finding.colour}`,
    element("p", element("code.place", clipped(finding.place)), " ", element("span.badge", finding.mark)),
    (first || finding.members.length) && element("div.diff", values),
    element("p", clipped(finding.message)),
    finding.hint && element("p.hint", clipped(finding.hint)),
    element("p.source", finding.source),
  );
}

function cardBody(entry, { words = [], foldsDiff = false, hidesRepeats = false }) {
  const said = [
    entry.destroys && element("p.destroys", entry.destroys),
    entry.findings.length && firstOf(entry.findings, findingView, { noun: "finding", first: 5, step: 50 }),
    ...entry.consequences.map(({ text, styles }) => element(["p.said", ...styles].join("."), clipped(text))),
    entry.waiver && element("pre", entry.waiver),
  ].filter(Boolean);
  const lines = (hidesRepeats && entry.diffWithoutRepeats) || entry.diff;
  let diff = lines.length && diffView(lines, words);
  if (diff && foldsDiff) diff = element("details.folded", element("summary", "Diff"), diff);
  return [said.length && element("div.body", said), diff].filter(Boolean);
}

function card(entry, open, options) {
  const notes = entry.notes.join(" \u00b7 ");
  const heading = [
    withAttributes(element("span.action", entry.sign), { "aria-hidden": true }),
    element(
      "div",
      element("h3", element("span.name", entry.title), " ", element("span.phrase", entry.phrase)),
      notes && element("p.notes", clipped(notes)),
    ),
    entry.blocks && entry.destroys && element("span.badge.red.when-folded", "destroys"),
    entry.blocks && element("span.badge.solid.red", "blocks"),
  ];
  const body = cardBody(entry, options);
  const selector = `card.${entry.colour}`;
  if (!body.length) return element(`div.${selector}`, element("div.heading", heading));
  return Object.assign(element(`details.${selector}`, element("summary.heading", heading), body), { open });
}

/** Past `mostOpen`, a card starts as its heading alone. */
function cards(entries, { first = 20, mostOpen = Infinity, ...options }) {
  const draw = ([index, entry]) => card(entry, index < mostOpen, options);
  return firstOf([...entries.entries()], draw, { noun: "change", first, step: 20 });
}
