// Draws a diff. Each line starts with its sign: +, -, ~ or a space, or with @@ as the heading of a hunk.

const LINE_CLASSES = { "+": "added", "-": "removed", "~": "changed", "@": "hunk" };
const FIRST_DIFF_LINES = 40;

/** For each line that replaces another, or is replaced, the text of that other line. */
function counterparts(lines) {
  const others = new Map();
  const signs = lines.map((line) => line[0]).join("");
  for (const { 1: removed, 2: added, index } of signs.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let at = index; at < index + removed.length; at++) {
      others.set(at, lines[at + removed.length].slice(2)).set(at + removed.length, lines[at].slice(2));
    }
  }
  return others;
}

/** The text, with the words in which it differs from the other marked. */
function contrasted(text, other) {
  if (other === undefined || text.length > LONGEST_TEXT) return [clipped(text)];
  const [ours, theirs] = [text, other].map((each) => each.match(/[\p{L}\p{N}]+|./gsu) ?? []);
  const most = Math.min(ours.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < most && ours[start] === theirs[start]) start++;
  while (start + end < most && ours.at(-1 - end) === theirs.at(-1 - end)) end++;
  const part = (from, to) => ours.slice(from, to).join("");
  const [before, differing, after] = [part(0, start), part(start, ours.length - end), part(ours.length - end)];
  return /\w/.test(before + after) && differing ? [before, element("mark", differing), after] : [text];
}

function diffLine(line, other) {
  const kind = LINE_CLASSES[line[0]] ?? "context";
  const [sign, text] = kind === "hunk" ? ["", line.slice(3, -3)] : [line[0], line.slice(2)];
  return element(`div.line.${kind}`, element("span.sign", sign), element("span", contrasted(text, other)));
}

/** A long diff starts near the first line that holds one of the words. */
function diffView(lines, words) {
  const others = counterparts(lines);
  const from = (start) => {
    const indexes = [...lines.keys()].slice(start);
    const draw = (index) => diffLine(lines[index], others.get(index));
    return firstOf(indexes, draw, { noun: "line", first: FIRST_DIFF_LINES, step: 500 });
  };
  const found = lines.findIndex((line) => words.some((word) => line.toLowerCase().includes(word)));
  if (found < FIRST_DIFF_LINES) return element("div.diff", from(0));
  const showStart = () => {
    view.replaceChildren(from(0));
    focus(view);
  };
  const view = element("div.diff", button("more", showStart, "Show from the first line"), from(found - 3));
  return view;
}
