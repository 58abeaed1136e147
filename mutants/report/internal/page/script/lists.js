// This file draws the list of mutants, the list of tests, and the view of one test.

/** @param {Mutant} m */
function mutantRow(m) {
  return el("li", "mutant-row", badge(m),
    el("span", "", itemLink(mutantAddress(m), `${fileOf(m).path}:${m.line}`), " ", el("span", "muted", m.func)),
    el("code", "", m.entry ? m.id : m.change));
}

/** @param {URLSearchParams} route */
function mutantsView(route) {
  // Survivors and unreached mutants are mixed, in the order of their gaps.
  const urgency = (/** @type {Mutant} */ m) => states.indexOf(m.state === "unreached" ? "survived" : m.state);
  const all = [...report.mutants].sort((a, b) => urgency(a) - urgency(b) || (a.gap ?? 0) - (b.gap ?? 0));
  const filters = [
    { value: "", name: "All", items: all },
    { value: "open", name: "To do", items: all.filter(isOpen) },
    { value: "named", name: "Named", items: all.filter((m) => m.entry) },
    ...states.map((state) => ({
      value: state, name: stateNames[state], look: state, items: all.filter((m) => m.state === state),
    })),
  ];
  const text = (/** @type {Mutant} */ m) =>
    [m.id, `${fileOf(m).path}:${m.line}`, m.func, m.operator, m.label, m.change, m.why].join(" ");
  return el("div", "", title("Mutants"),
    searchableList({ view: "mutants", key: "state", filters, text, row: mutantRow }, route));
}

/** @param {Test} test */
function testAddress(test) {
  return address({ test: test.name, package: test.package });
}

/**
 * Counts, for each test, the mutants that have it in one of their lists of tests.
 * @param {(m: Mutant) => number} listOf
 */
function countByTest(listOf) {
  const uses = report.testLists.map(() => 0);
  for (const m of report.mutants) uses[listOf(m)]++;
  const counts = report.tests.map(() => 0);
  report.testLists.forEach((tests, list) => tests.forEach((test) => (counts[test] += uses[list])));
  return counts;
}

/**
 * Returns the list of a mutant's killers if it has exactly one, and otherwise the empty list.
 * @param {Mutant} m
 */
function onlyKiller(m) {
  return report.testLists[m.killedBy].length === 1 ? m.killedBy : 0;
}

/** @param {Test} test */
function roleBadge(test) {
  return test.role && el("span", `badge ${roles[test.role].look}`, roles[test.role].name);
}

function noMatrixNotice() {
  return el("p", "notice", "This run stopped at the first test that killed each mutant, so a test may kill more than ",
    "it is credited with. To see which tests kill nothing, use ", el("code", "", "mutate run --matrix"), ".");
}

/** @param {URLSearchParams} route */
function testsView(route) {
  const [reaches, kills, only] = [(/** @type {Mutant} */ m) => m.coveredBy, (/** @type {Mutant} */ m) => m.killedBy,
    onlyKiller].map(countByTest);
  const order = Object.keys(roles);
  const all = report.tests.map((test, i) => ({ test, reaches: reaches[i], kills: kills[i], only: only[i] }))
    .sort((a, b) => order.indexOf(a.test.role ?? "") - order.indexOf(b.test.role ?? "") || b.only - a.only);
  const filters = [
    { value: "", name: "All", items: all },
    ...Object.entries(roles).map(([value, { name, look }]) => ({
      value, name, look, items: all.filter(({ test }) => test.role === value),
    })),
    { value: "unreached", name: "Not seen to reach a mutant", items: all.filter((t) => !t.reaches && !t.kills) },
  ];
  const row = (/** @type {typeof all[0]} */ { test, reaches, kills, only }) => {
    const figures = [`reaches ${figure(reaches)}`];
    if (test.role && test.role !== "excluded" && test.role !== "undecided") figures.push(`kills ${figure(kills)}`);
    else if (kills && test.role !== "excluded") figures.push(`kills at least ${figure(kills)}`);
    if (test.role === "essential") figures.push(`only killer of ${figure(only)}`);
    return el("li", test.role ? "test-row with-role" : "test-row", roleBadge(test),
      el("span", "", itemLink(testAddress(test), test.name), " ", el("span", "muted", test.place || test.package)),
      el("span", "muted", figures.join(" · ")));
  };
  const text = (/** @type {typeof all[0]} */ { test }) => `${test.name} ${test.package} ${test.place}`;
  const role = Object.entries(roles).find(([value]) => value === route.get("role"));
  const allKill = all.length > 0 && all.every(({ kills }) => kills > 0) ? " Each kills at least one of them." : "";
  const intro = role?.[1].meaning ?? `Each test was run by itself with the mutants in this report.${allKill}`;
  return el("div", "", title("Tests"), report.matrix ? el("p", "muted", intro) : noMatrixNotice(),
    searchableList({ view: "tests", key: "role", filters, text, row }, route));
}

/** @param {Test} test */
function testView(test) {
  const index = report.tests.indexOf(test);
  const holds = report.testLists.map((tests) => tests.includes(index));
  const killed = report.mutants.filter((m) => holds[m.killedBy]);
  const others = report.mutants.filter((m) => !holds[m.killedBy] && (holds[m.coveredBy] || holds[m.unknown]));
  const section = (/** @type {string} */ name, /** @type {Mutant[]} */ mutants) =>
    mutants.length > 0 && el("section", "", el("h2", "", `${name} (${figure(mutants.length)})`),
      pagedList(mutants, mutantRow));
  const isOnly = (/** @type {Mutant} */ m) => test.role === "essential" && holds[onlyKiller(m)];
  const passes = (/** @type {Mutant} */ m) => m.measured && test.role !== "excluded" && !holds[m.unknown];
  return el("div", "",
    el("div", "heading", title(test.name), roleBadge(test)),
    el("p", "muted", [test.package, test.place].filter(Boolean).join(" · ")),
    test.role ? el("p", "", roles[test.role].meaning) : noMatrixNotice(),
    section("Mutants that only this test kills", killed.filter(isOnly)),
    section(test.role === "essential" ? "Other mutants that it kills" : "Mutants that it kills",
      killed.filter((m) => !isOnly(m))),
    section("Missed mutants that it reaches", others.filter((m) => !m.caught)),
    section("Mutants that it reaches and only other tests kill", others.filter((m) => m.caught && passes(m))),
    section("Caught mutants that it reaches, and may also kill", others.filter((m) => m.caught && !passes(m))),
    killed.length + others.length === 0 && el("p", "empty", "It was not seen to reach a mutant in this report."));
}
