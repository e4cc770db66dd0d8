// The picture of what a change reaches: a column each of targets, applications and kinds, joined by curves.

const MOST_BOXES = 10;
const COLUMN_TITLES = { target: "Targets", application: "Applications", namespace: "Namespaces", kind: "Kinds" };

/** The boxes of one column. What blocks comes first, then what is largest, and the last box takes the rest. */
function boxesOf(facet) {
  const boxes = [...grouped(objects, (object) => FACETS[facet](object) ?? "")]
    .map(([name, members]) => ({ name, members, blocks: members.some(({ entry }) => entry.blocks) }))
    .sort((a, b) => b.blocks - a.blocks || b.members.length - a.members.length);
  if (boxes.length <= MOST_BOXES) return boxes;
  const rest = boxes.splice(MOST_BOXES - 1);
  const members = rest.flatMap((box) => box.members);
  return [...boxes, { rest: rest.length, members, blocks: rest.some((box) => box.blocks) }];
}

function boxView(facet, { name, rest, members, blocks }) {
  const label = rest ? `${formatted(rest)} more` : name || `(no ${facet})`;
  const sorted = members.toSorted((a, b) => a.rank - b.rank);
  const actions = [...grouped(sorted, ({ entry }) => entry.action)];
  const bar = actions.map(([, some]) => {
    const part = element(`span.${some[0].entry.colour}`);
    part.style.flexGrow = some.length;
    return part;
  });
  // An application's name matters more than its kind.
  const short = facet === "application" && name ? name.slice(name.indexOf(" ") + 1) : label;
  const parts = [
    element("span.name", short),
    element("span.count", formatted(members.length)),
    element("span.bar", bar),
  ];
  const selector = blocks ? "box.blocks" : "box";
  const box = rest ? element(`div.${selector}.rest`, parts) : link(selector, { scope: `${facet}:${name}` }, parts);
  const counts = actions.map(([action, some]) => `${formatted(some.length)} ${action}`).join(", ");
  return withAttributes(box, { title: `${label}: ${counts}${blocks ? "; blocks" : ""}` });
}

/** One unit of the drawing is as high as a box with its margin. Each column is centred. */
function curvesBetween(left, right, rows) {
  const shape = (tag, attributes) =>
    withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  const middle = (boxes, index) => (rows - boxes.length) / 2 + index + 0.5;
  const boxOf = new Map(right.flatMap((box, index) => box.members.map((object) => [object, index])));
  const curves = left.flatMap((box, index) =>
    [...grouped(box.members, (object) => boxOf.get(object))].map(([other, members]) => {
      const [from, to] = [middle(left, index), middle(right, other)];
      return shape("path", {
        d: `M0 ${from}C.5 ${from} .5 ${to} 1 ${to}`,
        class: members.some(({ entry }) => entry.blocks) ? "blocks" : "",
        "stroke-width": 1.25 + 14 * (members.length / objects.length),
      });
    }),
  );
  const drawing = shape("svg", { viewBox: `0 0 1 ${rows}`, preserveAspectRatio: "none", "aria-hidden": true });
  drawing.append(...curves);
  return drawing;
}

function reachPicture() {
  const isKnown = (facet) => objects.some(FACETS[facet]);
  const facets = ["target", isKnown("application") ? "application" : "namespace", "kind"].filter(isKnown);
  if (facets.length < 2) return null;
  const columns = facets.map(boxesOf);
  const rows = Math.max(...columns.map((boxes) => boxes.length));
  const parts = facets.flatMap((facet, index) => [
    index && curvesBetween(columns[index - 1], columns[index], rows),
    element(
      "div.column",
      element("h3", COLUMN_TITLES[facet]),
      element(
        "div.boxes",
        columns[index].map((box) => boxView(facet, box)),
      ),
    ),
  ]);
  const picture = element("div.reach", parts);
  picture.style.setProperty("--rows", rows);
  const legend = [...grouped(plan.entries, (entry) => entry.colour)].map(([colour, entries]) =>
    element(`span.${colour}`, [...new Set(entries.map((entry) => entry.action))].join(", ")),
  );
  return [
    picture,
    element("p.legend", legend, plan.hasGaps && "What could not be built is not in the picture or the tree."),
  ];
}
