// Numbers as people read them. An unknown one is a dash, never zero.

const number = value => value.toLocaleString("en", {maximumFractionDigits: Math.abs(value) < 20 ? 1 : 0});

function scaled(value, steps) {
  const [size, name] = steps.find(([step]) => Math.abs(value) >= step * (steps === TIMES ? 2 : 1)) ?? steps.at(-1);
  return `${number(value / size)} ${name}`;
}

const SIZES = [[2 ** 40, "TiB"], [2 ** 30, "GiB"], [2 ** 20, "MiB"], [2 ** 10, "KiB"], [1, "B"]];
const TIMES = [[86400, "days"], [3600, "hours"], [60, "min"], [1, "s"]];
const FORMATS = {
  bytes: value => scaled(value, SIZES),
  bytes_per_second: value => `${scaled(value, SIZES)}/s`,
  seconds: value => scaled(value, TIMES),
  ratio: value => `${number(value * 100)}%`,
  count: number,
  per_second: value => `${number(value)}/s`,
};

export const format = (value, unit) => value === undefined || value === null ? "–" : FORMATS[unit](value);
export const time = instant => new Date(instant).toLocaleString([], {dateStyle: "medium", timeStyle: "medium"});
export const words = name => name.replaceAll("_", " ");
