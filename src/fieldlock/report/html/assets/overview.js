// What the page opens with: what blocks, what was not checked, the version changes, the picture, and the rest.

function section(title, ...children) {
  return element("section", element("h2", title), ...children);
}

function panel(items, draw, noun) {
  return element("div.panel", firstOf(items, draw, { noun, first: 8, step: 50 }));
}

/** Reasons in a row that have one remedy get it once, with the first. */
function reasonsPanel({ headline, reasons, blocks, isBroken }) {
  const subject = (text) => {
    const [name, ...place] = text.split(/(?= \(| with )/);
    return element("p.subject", clipped(name), element("span.source", clipped(place.join(""))));
  };
  const draw = ([index, { subjects, reason, remedy }]) =>
    element(
      "div.row.stacked",
      element(reason.length > 1 ? "pre" : "p.name", clipped(reason.join("\n"))),
      remedy && remedy !== reasons[index - 1]?.remedy && element("p.hint", remedy),
      firstOf(subjects, subject, { noun: "line", first: 3, step: 50 }),
    );
  const list = firstOf([...reasons.entries()], draw, { noun: "reason", first: 3, step: 50 });
  return element(blocks || isBroken ? "div.panel.red" : "div.panel.yellow", element("h3", headline), list);
}

/** The panels of what was not checked, with only the reasons that hold every word. */
function matchingReasons(words) {
  const holdsWords = ({ subjects, reason }) => {
    const text = [...subjects, ...reason].join("\n").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return plan.reasons
    .map((group) => ({ ...group, reasons: group.reasons.filter(holdsWords) }))
    .filter(({ reasons }) => reasons.length)
    .map(reasonsPanel);
}

function versionView(version) {
  const value = (kind, text, other) => element(`code.${kind}`, contrasted(text, other));
  const [old, next] = [value("removed", version.old, version.new), value("added", version.new, version.old)];
  const name = element("span.name", clipped(version.name));
  const scope = `versions:${plan.versions.indexOf(version)}`;
  return element(
    "div.row",
    element("p", element("span.badge.dim", version.category), " ", name, element("span.source", version.targets)),
    element("p.versions", old, " \u2192 ", next),
    link("objects", { scope }, counted(version.objects.length, "object")),
  );
}

function repeatView(repeat) {
  return element(
    "div.row",
    element("p", element("span.name", clipped(repeat.title)), " ", element("code.values", repeat.values)),
    link("objects", { scope: `repeats:${plan.repeats.indexOf(repeat)}` }, repeat.where),
  );
}

function allowAdvice({ lead, lines }) {
  const text = element("pre", clipped(lines.join("\n")));
  const select = () => {
    text.textContent = lines.join("\n");
    getSelection().selectAllChildren(text);
    // Where the browser does not allow it, the text is still selected.
    navigator.clipboard?.writeText(`${text.textContent}\n`).then(
      () => (copy.textContent = "Copied"),
      () => {},
    );
  };
  const copy = button("copy", select, "Copy");
  return element("details.allow", element("summary", lead), copy, text);
}

function overview() {
  const blocking = plan.entries.filter((entry) => entry.blocks);
  const others = plan.entries.filter((entry) => !entry.blocks && !entry.isOnlyRepeats);
  const reasons = (blocks) => plan.reasons.filter((group) => group.blocks === blocks).map(reasonsPanel);
  const parts = {
    "What blocks": [
      reasons(true),
      blocking.length && cards(blocking, { first: 10, mostOpen: 3, foldsDiff: true, hidesRepeats: true }),
      plan.allow && allowAdvice(plan.allow),
    ],
    "Not checked": [reasons(false)],
    "Version changes": [plan.versions.length && panel(plan.versions, versionView, "version change")],
    Notes: [plan.notices.length && panel(plan.notices, (text) => element("p.row", clipped(text)), "note")],
    "What the change reaches": [objects.length > 1 && reachPicture()],
    "Repeated changes": [plan.repeats.length && panel(plan.repeats, repeatView, "repeated change")],
    [blocking.length || plan.repeats.length ? "Other changes" : "Changes"]: [
      others.length && cards(others, { hidesRepeats: true }),
    ],
  };
  const sections = Object.entries(parts)
    .filter(([, children]) => children.flat().some(Boolean))
    .map(([title, children]) => section(title, ...children));
  const jumps = sections.map((each) => {
    const jump = () => {
      each.scrollIntoView();
      focus(each);
    };
    return button("jump", jump, each.firstChild.textContent);
  });
  return [sections.length > 2 && element("div.jumps", jumps), ...sections].filter(Boolean);
}
