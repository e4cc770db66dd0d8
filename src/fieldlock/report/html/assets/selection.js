// The plan, and which of its objects the reader has asked for. The choice is kept in the address, after the #.

const plan = JSON.parse(byId("content").textContent);

// An entry is what there is to say of a change. Objects that change alike in several targets share one.
// Entries come with the worst first.
const objects = plan.objects.map((object, index) => ({
  ...object,
  id: `o${index}`,
  rank: object.entry,
  entry: plan.entries[object.entry],
  groups: object.groups.map((group) => plan.groups[group]),
}));
plan.groups.forEach((group, index) => (group.id = `g${index}`));

const FILTERS = new Map([
  ["blocking", { colour: "red", test: (entry) => entry.blocks }],
  ["not checked", { colour: "yellow", test: (entry) => entry.isUnchecked }],
  ["with warnings", { colour: "yellow", test: (entry) => entry.findings.some((finding) => !finding.isError) }],
  ...plan.entries.map(({ action, colour }) => [action, { colour, test: (entry) => entry.action === action }]),
]);

// The columns of the picture. Each gives the name under which an object is counted there.
const FACETS = {
  target: (object) => object.target,
  application: (object) => object.application,
  namespace: (object) => object.namespace,
  kind: (object) => object.kind,
};

function currentChoice() {
  const given = new URLSearchParams(location.hash.slice(1));
  const search = given.get("search") ?? "";
  return {
    search,
    words: search.toLowerCase().split(/\s+/).filter(Boolean),
    filters: given.getAll("show").filter((name) => FILTERS.has(name)),
    scope: given.get("in") ?? "",
  };
}

function addressOf({ search = "", filters = [], scope = "" }) {
  const pairs = [["in", scope], ...filters.map((name) => ["show", name]), ["search", search]];
  return `#${new URLSearchParams(pairs.filter(([, value]) => value))}`;
}

function link(selector, choice, ...children) {
  return Object.assign(element(`a.${selector}`, ...children), { href: addressOf(choice) });
}

/** A scope is the id of a row of the tree, a facet as in "kind:Service", or a list of the plan as in "versions:2". */
function scopeOf(scope) {
  const [, name, value] = scope.match(/^(\w+):(.*)$/s) ?? [];
  if (Object.hasOwn(FACETS, name)) return { title: value, test: (object) => (FACETS[name](object) ?? "") === value };
  const listed = ["versions", "repeats"].includes(name) && plan[name][Number(value)];
  if (listed) {
    const ids = new Set(listed.objects.map((index) => objects[index].id));
    return { title: listed.title, test: (object) => ids.has(object.id) };
  }
  const row = plan.groups.find(({ id }) => id === scope) ?? objects.find(({ id }) => id === scope);
  return row && { title: row.title, test: (object) => object === row || object.groups.includes(row) };
}

function searchedText(entry) {
  const findings = entry.findings.flatMap((it) => [
    it.place,
    ...it.members,
    ...it.values,
    it.message,
    it.hint,
    it.source,
  ]);
  const said = [entry.phrase, entry.destroys, ...entry.consequences.map(({ text }) => text)];
  return (entry.searched ??= [...said, ...findings, ...entry.diff].join("\n").toLowerCase());
}

/** The objects that pass one of the filters and hold every word. The tree shows these, whatever the scope. */
function matching({ words, filters }) {
  return objects.filter((object) => {
    if (filters.length && !filters.some((name) => FILTERS.get(name).test(object.entry))) return false;
    object.searched ??= [object, ...object.groups]
      .map(({ title }) => title)
      .join("\n")
      .toLowerCase();
    return words.every((word) => object.searched.includes(word) || searchedText(object.entry).includes(word));
  });
}

function entriesOf(some) {
  return [...new Set(some.toSorted((a, b) => a.rank - b.rank).map(({ entry }) => entry))];
}
