// One episode of a finding. Its id begins with the finding's.
import {findingPage} from "./finding.js";

export default {
  address: /^#episode-((\w+)-\w+)$/,
  tab: "Timeline",
  draw: (episodeId, id) => findingPage(id, episodeId),
};
