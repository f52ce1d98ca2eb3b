// What the views and the Markdown need to know of episodes: their times, their words, and which caused which.
import {agent, now} from "./agent.js";
import {words} from "./units.js";

export const startOf = episode => Date.parse(episode.started_at);
export const endOf = episode => (episode.resolved_at ? Date.parse(episode.ended_at ?? episode.resolved_at) : now());
const listedUntil = episode => (episode.resolved_at ? Date.parse(episode.resolved_at) : Infinity);

// After these outcomes the fault itself may still be there.
export const mayBeUnmended = episode => ["no_repair_seen", "lost_sight"].includes(episode.outcome);
export const isOver = episode => !mayBeUnmended(episode) && episode.outcome !== "superseded";

export const hashOf = finding => (finding.resolved_at ? `#episode-${finding.episode_id}` : `#finding-${finding.id}`);

const detector = kind => agent.status.detectors.find(each => each.name === kind);
export const titleOf = kind => detector(kind)?.title ?? words(kind);

// A bare number says nothing, so the peak comes with what it measures.
export function peakOf(episode) {
  const measure = detector(episode.kind)?.measure;
  return episode.peak_text && (measure ? `${episode.peak_text} (${measure.toLowerCase()})` : episode.peak_text);
}

// A finding can have run many times. Where the history does not say which run was the cause,
// it is the one that was listed with the effect for longest.
export function causeOf(effect, episodes) {
  const cause = effect.caused_by;
  if (!cause) return undefined;
  if (cause.episode_id) return episodes.find(each => each.episode_id === cause.episode_id);
  const shared = run =>
    Math.min(listedUntil(run), listedUntil(effect), now()) - Math.max(startOf(run), startOf(effect));
  return episodes.filter(each => each.id === cause.id && shared(each) >= 0).sort((a, b) => shared(b) - shared(a))[0];
}

// An incident is an episode with no cause among these, and all that follows from it, each cause ahead of its effects.
// Its members are {episode, causes}, where the causes go from the first to the episode's own.
export function incidents(episodes) {
  const causes = new Map(episodes.map(episode => [episode, causeOf(episode, episodes)]));
  const placed = new Set();
  const withEffects = (episode, chain) => {
    if (placed.has(episode)) return [];
    placed.add(episode);
    const effects = episodes.filter(each => causes.get(each) === episode).sort((a, b) => startOf(a) - startOf(b));
    return [{episode, causes: chain}, ...effects.flatMap(effect => withEffects(effect, [...chain, episode]))];
  };
  // Two episodes can each have been blamed on the other, and then neither is a root.
  const roots = episodes.filter(episode => !causes.get(episode));
  return [...roots, ...episodes].map(episode => withEffects(episode, [])).filter(members => members.length > 0);
}
