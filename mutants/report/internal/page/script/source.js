// This file draws a source file with its mutants, and the details of one mutant.

/**
 * The file that was drawn last. It is kept so that moving among its mutants is quick.
 * @type {{file: SourceFile, view: HTMLElement, lines: HTMLElement[]} | undefined}
 */
let drawn;

/** @param {SourceFile} file */
function drawFile(file) {
  // Underline each open mutant within one line. Longer ones would hide the shorter.
  const spans = file.mutants.filter(isOpen).map((m) => ({ ...(m.readable ?? m.edits[0]), style: "underlined" }))
    .filter(({ start, end }) => !file.source.slice(start, end).includes("\n"));
  const code = highlight(file.source, file.path.endsWith(".go"), spans);
  /** @type {Mutant[][]} */
  const onLine = code.map(() => []);
  for (const m of file.mutants) onLine[m.line - 1].push(m);
  const marker = (/** @type {Mutant} */ m) => {
    const label = `${m.label}: ${m.entry ? m.id : m.change}`;
    return el("a", { href: mutantAddress(m), class: `marker ${m.state}`, title: label, "aria-label": label });
  };
  const lines = code.map((nodes, i) => {
    const worst = onLine[i].length ? countStates(onLine[i])[0].state : "";
    return el("div", { class: `line ${worst}`, "data-line": String(i + 1) },
      el("code", "", nodes), onLine[i].length > 0 && el("span", "markers", onLine[i].map(marker)));
  });
  const { caught, total, percent } = scoreOf(file.mutants);
  const legend = countStates(file.mutants).map(({ state, count }) =>
    el("span", `badge ${state}`, `${stateNames[state]} ${figure(count)}`));
  const step = (/** @type {string} */ name, /** @type {1 | -1} */ direction) => {
    const button = el("button", { type: "button" }, name);
    button.onclick = () => stepInFile(direction);
    return button;
  };
  const view = el("div", "",
    el("div", "file-head",
      title(file.path),
      total > 0 && el("span", "muted", `${percent} · ${figure(caught)} of ${figure(total)} caught`),
      file.mutants.some(isOpen) && el("span", "steps", step("Previous miss", -1), step("Next miss", 1))),
    el("p", "badges", legend),
    el("div", "source", lines));
  return { file, view, lines };
}

/**
 * Returns the view of a file. The line, or the mutant's details, get the class target.
 * @param {SourceFile} file
 * @param {number} line It is 0 for none.
 * @param {Mutant} [m]
 */
function sourceView(file, line, m) {
  if (drawn?.file !== file) drawn = drawFile(file);
  const { view, lines } = drawn;
  view.querySelector(".details")?.remove();
  view.querySelector(".target")?.classList.remove("target");
  view.querySelector(".marker[aria-current]")?.removeAttribute("aria-current");
  lines[line - 1]?.classList.add("target");
  if (m) {
    const index = file.mutants.filter((other) => other.line === m.line).indexOf(m);
    lines[line - 1].querySelectorAll(".marker")[index].setAttribute("aria-current", "true");
    lines[line - 1].after(details(m));
  }
  return view;
}

/**
 * Opens the next or the previous open mutant of the file that is shown.
 * @param {1 | -1} direction
 */
function stepInFile(direction) {
  if (!drawn) return;
  const all = [...drawn.file.mutants].sort((a, b) => a.line - b.line);
  if (direction < 0) all.reverse();
  const at = all.indexOf(/** @type {Mutant} */ (routedMutant(currentRoute())));
  const line = Number(currentRoute().get("line"));
  const ahead = all.filter((m, i) => i > at && (!line || (m.line - line) * direction >= 0));
  const next = ahead.find(isOpen) ?? all.find(isOpen);
  if (next) location.hash = mutantAddress(next);
}

/** @param {Mutant} m */
function details(m) {
  const close = el("a", { class: "close", href: address({ file: fileOf(m).path, line: String(m.line) }) }, "Close");
  const facts = [m.entry ? `named in ${m.entry}` : m.operator, m.func && `in ${m.func}`, m.gap && `gap ${m.gap}`];
  const others = m.gap ? report.mutants.filter((other) => other.gap === m.gap && other !== m) : [];
  const changeLink = (/** @type {Mutant} */ m) => el("a", { href: mutantAddress(m) }, el("code", "", m.change));
  const killers = m.measured ? "Killed by" : "Killed by (other tests may kill it too)";
  return el("section", { class: `details ${m.state}`, tabindex: "-1", "aria-label": `Mutant ${m.id}` },
    el("div", "heading", badge(m), el("h2", "", m.id), el("span", "muted", facts.filter(Boolean).join(" · ")), close),
    m.why && el("p", "why", m.why),
    diffView(m.readable ? [m.readable] : m.edits),
    m.readable && el("details", "", el("summary", "", "The exact edit, which also keeps the code compiling"),
      diffView(m.edits)),
    el("dl", "",
      field(m.entry ? "Problem" : "Advice", m.advice && el("p", "text", withCode(m.advice))),
      field(m.caught ? "Failure" : "Reason", m.reason && el("pre", "output", m.reason)),
      field(m.caught ? killers : "Fails by itself", testLinks(m.killedBy)),
      field("Reached by", testLinks(m.coveredBy)),
      field("Result unknown", testLinks(m.unknown)),
      field("Same gap", linkList(others.map(changeLink))),
      m.commands.flatMap((command) => field(command.purpose, copyable(command.line)))));
}

/**
 * Returns a term and its description, or nothing if there is no description.
 * @param {string} name
 * @param {Child} value
 */
function field(name, value) {
  return value ? [el("dt", "", name), el("dd", "", value)] : [];
}

/** @param {number} list */
function testLinks(list) {
  const tests = report.testLists[list].map((index) => report.tests[index]);
  return linkList(tests.map((test) => el("a", { href: testAddress(test), title: test.package }, test.name)));
}

/**
 * Shows the first few links, and folds the others away.
 * @param {HTMLElement[]} links
 */
function linkList(links) {
  const shown = 8;
  const rest = links.slice(shown);
  return links.length > 0 && el("div", "", el("div", "links", links.slice(0, shown)),
    rest.length > 0 && el("details", "", el("summary", "", `${rest.length} more`), el("div", "links", rest)));
}

/** @param {string} command */
function copyable(command) {
  const code = el("code", "", command);
  const button = el("button", { type: "button", "aria-live": "polite" }, "Copy");
  button.onclick = async () => {
    getSelection()?.selectAllChildren(code);
    // A page that is served over plain HTTP has no clipboard. The reader then copies the selection.
    const copied = await navigator.clipboard?.writeText(command).then(() => true, () => false);
    button.textContent = copied ? "Copied" : "Selected";
  };
  return el("div", "command", code, button);
}
