// Prints a table panel as Grafana would show it: node grafana-table.js INPUT.json, with @grafana/data on NODE_PATH.
// The input holds the panel, and for each of its queries what Prometheus answered.
// The library looks for these when it is loaded.
globalThis.window = {};
globalThis.navigator ??= {languages: ["en-US"]};
const grafana = require("@grafana/data");
const {panel, answers} = JSON.parse(require("fs").readFileSync(process.argv[2], "utf8"));

// As the Prometheus data source makes a table: the time, the labels in alphabetical order, and the value.
function frame(series, i) {
  const labels = [...new Set(series.flatMap(each => Object.keys(each.metric)))].sort();
  const {refId} = panel.targets[i];
  return grafana.toDataFrame({
    refId,
    fields:
      series.length === 0
        ? []
        : [
            {name: "Time", type: "time", values: series.map(each => each.value[0] * 1000)},
            ...labels.map(name => ({name, type: "string", values: series.map(each => each.metric[name] ?? "")})),
            {
              name: answers.length > 1 ? `Value #${refId}` : "Value",
              type: "number",
              values: series.map(each => Number(each.value[1])),
            },
          ],
  });
}

const property = id => ({
  id,
  path: id.replace("custom.", ""),
  name: id,
  isCustom: id.startsWith("custom."),
  process: value => value,
  shouldApply: () => true,
});
const properties = new grafana.FieldConfigOptionsRegistry(() =>
  ["unit", "mappings", "links", "custom.hidden"].map(property),
);
grafana.standardTransformersRegistry.setInit(() =>
  [...new Set(Object.values(grafana.standardTransformers))].map(each => ({
    id: each.id,
    name: each.name,
    transformation: each,
  })),
);

// A link's variable is read from the row, as Grafana's own interpolation does.
const address = (url, table, field, row) =>
  url
    .replace(
      /\$\{__data\.fields\.(\w+):raw\}/,
      (_, name) => table.fields.find(each => grafana.getFieldDisplayName(each, table) === name).values[row],
    )
    .replace("${__value.text:percentencode}", encodeURIComponent(field.values[row]));

grafana.transformDataFrame(panel.transformations, answers.map(frame)).subscribe(data => {
  const tables = grafana.applyFieldOverrides({
    data,
    fieldConfig: panel.fieldConfig,
    fieldConfigRegistry: properties,
    replaceVariables: text => text,
    theme: grafana.createTheme(),
  });
  const [table] = tables;
  const shown = table.fields.filter(field => !field.config.custom?.hidden);
  const cell = (field, row) =>
    grafana.formattedValueToString(field.display(field.values[row])) +
    (field.config.links?.map(link => ` <${address(link.url, table, field, row)}>`).join("") ?? "");
  console.log(
    JSON.stringify({
      tables: tables.length,
      lines: [
        shown.map(field => grafana.getFieldDisplayName(field, table)).join(" | "),
        ...Array.from({length: table.length}, (_, row) => shown.map(field => cell(field, row)).join(" | ")).sort(),
      ],
    }),
  );
});
