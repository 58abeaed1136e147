// This file loads the report, and indexes it. The types mirror those in data.go.

/**
 * @typedef {keyof typeof stateNames} State
 * @typedef {keyof typeof roles} Role
 * @typedef {{file: number, start: number, end: number, text: string}} Edit
 * @typedef {{purpose: string, line: string}} Command
 *
 * @typedef {object} Mutant
 * @property {string} id
 * @property {boolean} [ambiguous]
 * @property {string} operator
 * @property {string} func
 * @property {number} line
 * @property {string} change
 * @property {Edit[]} edits
 * @property {Edit} [readable]
 * @property {State} state
 * @property {string} label
 * @property {boolean} [scored]
 * @property {boolean} [caught]
 * @property {number} [gap]
 * @property {string} [why]
 * @property {string} [advice]
 * @property {string} [reason]
 * @property {string} [entry]
 * @property {number} killedBy
 * @property {number} coveredBy
 * @property {number} unknown
 * @property {boolean} [measured]
 * @property {Command[]} commands
 *
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {string} source
 * @property {Mutant[]} mutants The mutants whose first edit is in the file. loadReport adds them.
 *
 * @typedef {{package: string, name: string, place: string, role?: Role}} Test
 * @typedef {{files: SourceFile[], mutants: Mutant[], tests: Test[], testLists: number[][], matrix: boolean}} Data
 */

/** The name of each state, the most urgent first. */
const stateNames = {
  failing: "Fails the gate",
  survived: "Survived",
  unreached: "Not reached",
  flaky: "Killed only sometimes",
  accepted: "Accepted",
  untested: "Not tested",
  ignored: "Ignored",
  caught: "Caught",
};
const states = /** @type {State[]} */ (Object.keys(stateNames));

/** The name of each role of a test, its meaning, and the state whose look it borrows. */
const roles = {
  idle: { name: "Kills nothing", look: "survived", meaning: "It passes with every mutant in this report." },
  essential: { name: "Only killer", look: "caught", meaning: "It kills a mutant that no other test is known to kill." },
  redundant: {
    name: "Covered by others",
    look: "accepted",
    meaning: "Another test also kills each mutant that it kills. Two such tests may cover each other.",
  },
  undecided: {
    name: "Undecided",
    look: "untested",
    meaning: "With some mutant its result is unknown, so it may be the only killer.",
  },
  excluded: {
    name: "Not measured",
    look: "ignored",
    meaning: "Without a mutant it fails, is flaky or is skipped when it runs by itself.",
  },
};

/** @type {Data} */
let report;

async function loadReport() {
  const binary = atob(JSON.parse(byID("data").textContent ?? ""));
  const bytes = new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
  report = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  for (const file of report.files) file.mutants = [];
  for (const m of report.mutants) fileOf(m).mutants.push(m);
}

/** @param {Mutant} m */
function fileOf(m) {
  return report.files[m.edits[0].file];
}

/**
 * Reports whether a mutant calls for work.
 * @param {Mutant} m
 */
function isOpen(m) {
  return states.indexOf(m.state) < states.indexOf("accepted");
}

/**
 * Scores mutants as the gate does. The percentage is rounded down.
 * @param {Mutant[]} mutants
 */
function scoreOf(mutants) {
  const scored = mutants.filter((m) => m.scored);
  const total = scored.length;
  const caught = scored.filter((m) => m.caught).length;
  const percent = total ? `${(Math.floor((1000 * caught) / total) / 10).toFixed(1)}%` : "–";
  return { caught, total, missed: total - caught, percent };
}

/**
 * Counts the mutants in each state that occurs.
 * @param {Mutant[]} mutants
 */
function countStates(mutants) {
  const counts = states.map((state) => ({ state, count: mutants.filter((m) => m.state === state).length }));
  return counts.filter(({ count }) => count > 0);
}
