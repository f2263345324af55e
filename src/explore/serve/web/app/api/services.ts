// The sidebar's list. One query serves unless the caller's token, or a plan, is by project.

import { ABSENT, type View } from "../view";
import { ask } from "./ask";
import { asProblem, EXPIRED } from "./client";
import { timeParams } from "./requests";
import type { Plan, Services } from "./types";

const MAX_PROJECTS = 50;

async function askAll(view: View, plan: Plan, signal: AbortSignal): Promise<Services> {
  const list = (project: string): Promise<Services> =>
    ask("services", { project, type: view.type, ...timeParams(view) }, signal);
  let failure: unknown;
  if (plan.all_projects) {
    try {
      return await list("");
    } catch (error) {
      if (asProblem(error).code !== EXPIRED) throw error;
      failure = error;
    }
  }
  const projects = new Set([view.project, ...plan.projects.map((each) => each.project ?? "")]);
  if (plan.all_projects) projects.add(ABSENT);
  let all: Services | undefined;
  // In turn, to leave the server's other places to the queries that the user waits for.
  for (const project of [...projects].filter(Boolean).slice(0, MAX_PROJECTS)) {
    try {
      const found = await list(project);
      all = { ...found, merged: true, services: [...(all?.services ?? []), ...found.services] };
    } catch (error) {
      failure = error;
    }
  }
  if (!all) throw failure;
  all.services.sort((a, b) => b.total - a.total);
  return all;
}

/** Beside projects, having none is a choice too: a query that names none would read them all. */
export async function listServices(view: View, plan: Plan, signal: AbortSignal): Promise<Services> {
  const found = await askAll(view, plan, signal);
  if (!view.project && found.services.every(({ project }) => project === null)) return found;
  const services = found.services.map((each) => ({ ...each, project: each.project ?? ABSENT }));
  return { ...found, services };
}
