// The indexes that are advised, for the cluster, a collection or one query.
import {recall} from "../agent.js";
import {html} from "../html.js";
import {count, format} from "../units.js";
import {aside, collectionLink, footnote, link, name, section, shortened} from "./blocks.js";
import {copyable} from "./copy.js";
import {outdated} from "./figures.js";

const SHOWN = 3;

const fall = ({documents_examined_before: before, documents_examined_after: after}) =>
  `≈ ${format(after, "count")} documents examined in place of ${format(before, "count")}`;

const helps = predictions =>
  predictions.map(each => aside([link(`#query/${each.shape_id}`, name(each.query_shape)), `: ${fall(each)}`]));

function proposal(index, id) {
  const replaces = index.replaces.map(old => [" It makes ", name(old), " redundant."]);
  return html`
    <div class="proposal">
      <p>
        On ${collectionLink(index.namespace)}, for ${count(index.shapes.length, "shape")}: ${fall(index)}. It saves
        about ${format(index.saved_ratio, "ratio")} of a core, and takes about
        ${format(index.size_bytes, "bytes")}.${replaces}
      </p>
      ${copyable(id, index.command)} ${shortened(`${id}-shapes`, index.predictions, SHOWN, helps)}
    </div>
  `;
}

// Takes the parameters of the API, and perhaps the one shape that the indexes must help.
export function proposals(parameters, shapeId) {
  const answer = recall(`api/v1/indexes?${new URLSearchParams(parameters)}`, 10);
  const all = (answer.value?.create ?? []).filter(index => !shapeId || index.shapes.includes(shapeId));
  const draw = some => some.map(index => proposal(index, `create-${all.indexOf(index)}`));
  const caution = footnote(
    "Build one at a time, at a quiet hour: a build adds load until it is done. ",
    "The predictions come from samples. The timeline will say what came of each.",
  );
  return (
    all.length > 0 && section("Indexes to create", outdated(answer), shortened("proposals", all, SHOWN, draw), caution)
  );
}
