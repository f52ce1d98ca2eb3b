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
export const words = name => name.replaceAll("_", " ");
export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
export const duration = seconds => format(Math.max(0, Math.round(seconds)), "seconds");

export const day = instant => new Date(instant).toLocaleDateString([], {weekday: "long", day: "numeric", month: "long"});
export const clock = instant => new Date(instant).toLocaleTimeString([], {hour: "2-digit", minute: "2-digit", hourCycle: "h23"});
export const zone = instant => new Intl.DateTimeFormat([], {timeZoneName: "short"}).formatToParts(new Date(instant)).find(part => part.type === "timeZoneName").value;
export const date = instant => new Date(instant).toLocaleDateString([], {day: "numeric", month: "short"});
export const time = instant => `${date(instant)}, ${clock(instant)} ${zone(instant)}`;
