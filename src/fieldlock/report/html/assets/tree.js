// The tree of targets, applications and objects. Only the rows in view exist as elements.

const ROW_HEIGHT = 28;
const INDENT = 12;
const SPARE_ROWS = 10;
const MOST_ROWS_UNFOLDED = 200;

const BY_NAME = new Intl.Collator("en", { numeric: true });

/** What blocks comes first, and then groups before objects. */
function inTreeOrder(a, b) {
  const rank = (node) => (node.blocking ? 0 : 2) + (node.item.entry ? 1 : 0);
  return rank(a) - rank(b) || BY_NAME.compare(a.item.name, b.item.name);
}

class Tree {
  #view;
  #onChoose;
  #root;
  #rows = [];
  #active = 0;
  #chosen = "";

  constructor(view, onChoose) {
    this.#view = view;
    this.#onChoose = onChoose;
    view.addEventListener("scroll", () => this.#draw());
    view.addEventListener("keydown", (event) => this.#onKey(event));
    view.addEventListener("click", (event) => this.#onClick(event));
    new ResizeObserver(() => this.#draw()).observe(view);
  }

  /** Starts again with these objects, and unfolds as many levels as stay short. */
  fill(some) {
    const nodes = new Map();
    const nodeOf = (item, parent) => {
      if (!nodes.has(item)) {
        nodes.set(item, { item, parent, depth: parent.depth + 1, children: [], count: 0, blocking: 0 });
        parent.children.push(nodes.get(item));
      }
      return nodes.get(item);
    };
    this.#root = { depth: 0, children: [] };
    for (const object of some) {
      let node = this.#root;
      for (const item of [...object.groups, object]) {
        node = nodeOf(item, node);
        node.count++;
        node.blocking += object.entry.blocks;
      }
    }
    for (const node of [this.#root, ...nodes.values()]) node.children.sort(inTreeOrder);
    let [level, total] = [[this.#root], 0];
    while (level.length) {
      const next = level.flatMap((node) => node.children);
      if ((total += next.length) > MOST_ROWS_UNFOLDED && level.length > 1) break;
      for (const node of level) node.isOpen = true;
      level = next;
    }
    this.#active = this.#view.scrollTop = 0;
    this.#list();
  }

  mark(id) {
    this.#chosen = id;
    this.#draw();
  }

  #list() {
    const below = (node) => node.children.flatMap((it) => (it.isOpen ? [it, ...below(it)] : [it]));
    this.#rows = below(this.#root);
    this.#draw();
  }

  #draw() {
    const view = this.#view;
    const first = Math.max(0, Math.floor(view.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const indexes = this.#rows
      .slice(first, first + innerHeight / ROW_HEIGHT + 2 * SPARE_ROWS)
      .map((_, at) => first + at);
    const active = this.#rows[this.#active];
    // A screen reader needs the active row even when it is out of view.
    if (active && !indexes.includes(this.#active)) indexes.push(this.#active);
    const rows = element(
      "div",
      indexes.map((index) => this.#rowView(index)),
    );
    rows.style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    view.replaceChildren(rows);
    view.setAttribute("aria-activedescendant", active?.item.id ?? "");
  }

  #rowView(index) {
    const { item, parent, depth, children, count, blocking, isOpen } = this.#rows[index];
    const blocks = item.entry ? "blocks" : `${formatted(blocking)} blocking`;
    const row = element(
      index === this.#active ? "div.node.active" : "div.node",
      item.entry ? element(`span.action.${item.entry.colour}`, item.entry.sign) : element("span.fold"),
      element("span.name", item.name),
      element("span.kind", item.kind),
      blocking && element("span.badge.red", blocks),
      !item.entry && element("span.count", formatted(count)),
    );
    Object.assign(row.style, {
      top: `${index * ROW_HEIGHT}px`,
      height: `${ROW_HEIGHT}px`,
      paddingLeft: `${(depth - 1) * INDENT}px`,
    });
    const label = item.entry ? `${item.title} ${item.entry.phrase}` : `${item.title}, ${counted(count, "object")}`;
    return withAttributes(row, {
      id: item.id,
      role: "treeitem",
      title: label,
      "data-index": index,
      "aria-label": blocking ? `${label}, ${blocks}` : label,
      "aria-level": depth,
      "aria-posinset": parent.children.indexOf(this.#rows[index]) + 1,
      "aria-setsize": parent.children.length,
      "aria-selected": item.id === this.#chosen,
      ...(children.length && { "aria-expanded": Boolean(isOpen) }),
    });
  }

  #fold(node, isOpen) {
    node.isOpen = isOpen;
    this.#list();
  }

  #moveTo(index) {
    const view = this.#view;
    this.#active = Math.max(0, Math.min(index, this.#rows.length - 1));
    const top = this.#active * ROW_HEIGHT;
    view.scrollTop = Math.min(top, Math.max(view.scrollTop, top + ROW_HEIGHT - view.clientHeight));
    this.#draw();
  }

  #onClick({ target }) {
    const row = target.closest(".node");
    if (!row) return;
    const node = this.#rows[(this.#active = Number(row.dataset.index))];
    const onlyFolds = target.matches(".fold");
    this.#fold(node, !(onlyFolds && node.isOpen));
    if (!onlyFolds) this.#onChoose(node.item.id);
  }

  #onKey(event) {
    const at = this.#active;
    const node = this.#rows[at];
    if (!node || event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.floor(this.#view.clientHeight / ROW_HEIGHT);
    const isGroup = node.children.length > 0;
    const toParent = () => node.depth > 1 && this.#moveTo(this.#rows.indexOf(node.parent));
    const act = {
      ArrowDown: () => this.#moveTo(at + 1),
      ArrowUp: () => this.#moveTo(at - 1),
      PageDown: () => this.#moveTo(at + page),
      PageUp: () => this.#moveTo(at - page),
      Home: () => this.#moveTo(0),
      End: () => this.#moveTo(Infinity),
      ArrowRight: () => isGroup && (node.isOpen ? this.#moveTo(at + 1) : this.#fold(node, true)),
      ArrowLeft: () => (isGroup && node.isOpen ? this.#fold(node, false) : toParent()),
      Enter: () => this.#onChoose(node.item.id),
      " ": () => this.#onChoose(node.item.id),
    }[event.key];
    if (!act) return;
    event.preventDefault();
    act();
  }
}
