// Makes elements. Text only ever becomes a text node, so nothing from a manifest is read as markup.

const byId = (id) => document.getElementById(id);
const formatted = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${formatted(number)} ${noun}${number === 1 ? "" : "s"}`;

/** `selector` is a tag with its classes, as in "p.note.red". Children that are null, false or "" are left out. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.className = classes.join(" ");
  made.append(...children.flat().filter(Boolean));
  return made;
}

function withAttributes(made, attributes) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

function button(selector, onclick, ...children) {
  return Object.assign(element(`button.${selector}`, ...children), { type: "button", onclick });
}

function focus(made) {
  made.tabIndex = -1;
  made.focus({ preventScroll: true });
}

/** Draws the first items, and a button for more. Every list goes through here, which keeps the page small. */
function firstOf(items, draw, { noun, first, step = first }) {
  // A button is not worth it for one or two more.
  let shown = first + (items.length <= first + 2 ? 2 : 0);
  const list = element("div.list", items.slice(0, shown).map(draw));
  if (items.length <= shown) return list;
  const label = () => {
    const left = items.length - shown;
    return left > step ? `Show ${step} more of ${counted(left, noun)}` : `Show ${counted(left, `more ${noun}`)}`;
  };
  const more = button("more", showMore, label());
  function showMore() {
    const added = items.slice(shown, (shown += step)).map(draw);
    more.before(...added);
    focus(added[0]);
    if (shown < items.length) more.textContent = label();
    else more.remove();
  }
  list.append(more);
  return list;
}

const LONGEST_TEXT = 1000;

/** Text that can be of any length, such as a certificate on one line. */
function clipped(text) {
  if (text.length <= LONGEST_TEXT) return text;
  const whole = element("span", text.slice(0, LONGEST_TEXT));
  const showAll = () => {
    whole.textContent = text;
    focus(whole);
  };
  whole.append(button("inline", showAll, `Show all ${formatted(text.length)} characters`));
  return whole;
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
