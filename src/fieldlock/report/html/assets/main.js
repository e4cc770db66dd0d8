// Connects the controls to the address, and draws the page for what the address says.

const main = document.querySelector("main");
const search = byId("search");
const tree = new Tree(byId("tree"), (scope) => choose({ scope }));
let treeShows;
let typing = null;

function choose(changes, { replacesHistory = false } = {}) {
  clearTimeout(typing);
  typing = null;
  const address = addressOf({ ...currentChoice(), search: search.value, ...changes });
  if (replacesHistory) location.replace(address);
  else location.assign(address);
}

function filterButtons() {
  return [...FILTERS].flatMap(([name, { colour, test }]) => {
    const count = objects.filter(({ entry }) => test(entry)).length;
    const toggle = () => {
      const { filters } = currentChoice();
      choose({ filters: filters.includes(name) ? filters.filter((it) => it !== name) : [...filters, name], scope: "" });
    };
    const made = button(`filter.${colour}`, toggle, element("b", formatted(count)), ` ${name}`);
    return count ? [Object.assign(made, { value: name })] : [];
  });
}

function results(some, choice, scope) {
  const count = `${formatted(some.length)} of ${counted(objects.length, "object")}`;
  byId("announcement").textContent = count;
  // What could not be built has no objects, and must not seem to be untouched.
  const asksForReasons = choice.filters.includes("not checked") || (choice.words.length && !choice.filters.length);
  const reasons = asksForReasons && !scope ? matchingReasons(choice.words) : [];
  return [
    link("back", {}, "\u2190 Overview"),
    ...(reasons.length ? [section("Not checked", reasons)] : []),
    section(
      [scope ? scope.title || "Objects" : "Matching objects", " ", element("span.count", count)],
      some.length ? cards(entriesOf(some), { words: choice.words }) : element("p.source", "No changed object matches."),
    ),
  ];
}

function highlight(words) {
  const ranges = [];
  const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
  while (words.length && walker.nextNode()) {
    const node = walker.currentNode;
    for (const word of words) {
      const at = node.data.toLowerCase().indexOf(word);
      if (at >= 0)
        ranges.push(
          new StaticRange({ startContainer: node, startOffset: at, endContainer: node, endOffset: at + word.length }),
        );
    }
  }
  CSS.highlights?.set("found", new Highlight(...ranges));
}

function draw() {
  const choice = currentChoice();
  const [some, scope] = [matching(choice), scopeOf(choice.scope)];
  const shows = addressOf({ ...choice, scope: "" });
  if (shows !== treeShows) tree.fill(some);
  treeShows = shows;
  tree.mark(choice.scope);
  if (typing === null) search.value = choice.search;
  for (const each of byId("filters").children) each.setAttribute("aria-pressed", choice.filters.includes(each.value));

  const hadFocus = main.contains(document.activeElement);
  const isNarrowed = scope || choice.words.length || choice.filters.length;
  main.replaceChildren(...(isNarrowed ? results(scope ? some.filter(scope.test) : some, choice, scope) : overview()));
  highlight(choice.words);
  if (hadFocus) focus(main);
  if (main.getBoundingClientRect().top < 0) main.scrollIntoView();
}

search.addEventListener("input", () => {
  // Browsers limit how often a page may change its address.
  clearTimeout(typing);
  const replacesHistory = Boolean(currentChoice().search);
  typing = setTimeout(() => choose({ scope: "" }, { replacesHistory }), 100);
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  search.focus();
  search.select();
});
addEventListener("hashchange", draw);
byId("skip").onclick = () => main.focus();

// On a narrow screen the tree stands above the report, so it starts folded.
const narrow = matchMedia("(max-width: 860px)");
narrow.onchange = () => (byId("browser").open = !narrow.matches);
narrow.onchange();

byId("filters").append(...filterButtons());
byId("needs-script").remove();
byId("layout").hidden = false;
document.querySelector("nav").hidden = !objects.length;
draw();
