// Spells out the characters of a user's text that would hide, or turn the text around.

const INVISIBLE = /[^\P{Cc}\n]|[\p{Cf}\p{Zl}\p{Zp}]|[^\P{Zs} ]/gu;
const UNSEEN_SPACES = /^ +| +$| {2,}| +(?=\.)|(?<=\.) +/g;

const escape = character => `\\u${character.codePointAt(0).toString(16).padStart(4, "0")}`;

export const visible = text => text.replace(INVISIBLE, escape);

// In a name, line breaks and spaces at the ends matter too.
export const visibleName = text =>
  visible(text)
    .replaceAll("\n", escape)
    .replace(UNSEEN_SPACES, spaces => "␣".repeat(spaces.length));
