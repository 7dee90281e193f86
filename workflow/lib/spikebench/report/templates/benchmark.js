/** Split text into lower-case terms. A setting, in either wording, becomes one term `key=value`. */
function splitTerms(text, settingNames) {
  text = text.toLowerCase().replace(/(\d),(?=\d{3}\b)/g, "$1");
  for (const [key, name] of settingNames) {
    text = text.replaceAll(name, key).replace(new RegExp(`(${key.replace(/\W/g, "\\$&")})[\\s:]+(?=[\\d[])`, "g"), "$1=");
  }
  text = text.replace(/\s*=\s*/g, "=").replace(/\[.*?\]/g, (list) => list.replace(/[\s,]+/g, "/"));
  return text.split(/[\s,;]+/).filter((term) => term && term !== "and" && term !== "or");
}

/** Match a setting or a number as a whole value, and any other query as a substring. */
function matchesTerm(query, term) {
  const [, key = "", value] = query.match(/^(?:(.*)=|(?=[\d.]+$))(.+)$/) ?? [];
  if (value === undefined) return term.includes(query);
  const [, termKey = "", termValue] = term.match(/^(?:(.*)=)?(.*)$/);
  return termKey.endsWith(key) && (termValue === value || Number(termValue) === Number(value));
}

/** Filter both score tables. Whole names in one column, or values of one setting, are alternatives. */
function initializeFilter(section) {
  const settingNames = Object.entries(readJson(section))
    .map((pair) => pair.map((text) => text.toLowerCase()))
    .sort((a, b) => b[1].length - a[1].length);
  const [rows, accuracyRows] = [...section.querySelectorAll("tbody")].map((body) => [...body.rows]);
  const selector = "td:first-child, .context, .holds, .undecided, .fails";
  let columns;
  section.querySelector("input").addEventListener("input", (event) => {
    columns ??= rows.map((row) =>
      [...row.querySelectorAll(selector)].map((cell) => splitTerms(cell.textContent, settingNames)),
    );
    const groups = Map.groupBy(splitTerms(event.target.value, settingNames), (query) => {
      if (query.includes("=")) return query.split("=")[0] + "=";
      const index = columns[0].findIndex((_, column) => columns.some((row) => row[column].join() === query));
      return index < 0 ? query : index;
    });
    rows.forEach((row, index) => {
      const isMatch = ([group, queries]) =>
        typeof group === "number"
          ? queries.includes(columns[index][group].join())
          : queries.some((query) => columns[index].flat().some((term) => matchesTerm(query, term)));
      row.hidden = accuracyRows[index].hidden = ![...groups].every(isMatch);
    });
    section.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows`;
  });
}

/** Show the paired differences of the two selected methods, in every setting that has both. */
function initializeDifferences(section) {
  const { methods, settings, rows } = readJson(section);
  const values = decodeFloats(rows);
  const selects = [...section.querySelectorAll("select")];
  const formatPoints = (value) => `${value > 0 ? "+" : ""}${(100 * value).toFixed(1)}`;
  const formatDifference = (sign, mean, ...bounds) => {
    const [low, high] = bounds.map((bound) => sign * bound).sort((a, b) => a - b);
    const interval = high > low ? ` (${formatPoints(low)} to ${formatPoints(high)})` : "";
    return [isNaN(mean) ? "" : formatPoints(sign * mean) + interval, low * high > 0 ? "significant" : ""];
  };
  const update = () => {
    const [first, second] = selects.map((select) => select.selectedIndex);
    const body = section.querySelector("tbody");
    body.replaceChildren();
    for (let start = 0; start < values.length; start += 10) {
      const [method, other, setting, count, ...scores] = values.subarray(start, start + 10);
      const sign = (method === first && other === second) - (method === second && other === first);
      if (!sign) continue;
      const cells = [scores.slice(0, 3), scores.slice(3)].map((score) => formatDifference(sign, ...score));
      body.append(createRow([[settings[setting]], ...cells, [count, "number"]]));
    }
    if (!body.rows.length) body.append(createRow([["Choose two methods that ran in the same study."]]));
  };
  selects.forEach((select, index) => {
    select.append(...methods.map((method) => new Option(method)));
    select.selectedIndex = index;
    select.addEventListener("change", update);
  });
  update();
}

document.querySelectorAll("#differences").forEach(initializeDifferences);
initializeFilter(document.querySelector("#scores"));
