import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { EXPIRED, hasToken, queryString } from "../api/client";
import type { Metadata, Plan, ProjectPlan, Service, Services } from "../api/types";
import type { Query } from "../api/use_query";
import { amount, bareLoad, count, printable, projectName } from "../format";
import { typeFor, typeName } from "../kinds";
import { lengthText, partOfRange } from "../time";
import { type Navigation, NO_CHOICE, type View } from "../view";
import { Logo } from "./icons";

const MAX_LISTED = 300;
const SOURCES = { pyroscope: "Pyroscope", history: "Local history", file: "A file" };

interface Props extends Navigation {
  query: Query<Services>;
  plan: Plan;
  projectPlan: ProjectPlan;
  onForgetToken: () => void;
}

/** With no service, all of the project's. What belongs to the last service is left behind. */
export function choice(view: View, project: string | null, service: string | null): Partial<View> {
  const portable = view.compare === "previous" || (view.compare === "deploy" && service);
  return {
    ...NO_CHOICE,
    compare: portable ? view.compare : "",
    project: project ?? "",
    service: service ?? "",
    all: service ? "" : "true",
  };
}

function absence({ data, problem }: Query<Services>): string {
  if (data) return "No service matches.";
  if (problem?.code === "PROFILING_NO_DATA") return "None has samples in this range.";
  if (problem?.code === EXPIRED) return "This range is older than the plan keeps.";
  return "The services could not be loaded.";
}

function byProject(services: Service[]): Map<string | null, Service[]> {
  const projects = new Map<string | null, Service[]>();
  for (const each of services)
    projects.set(each.project, [...(projects.get(each.project) ?? []), each]);
  return projects;
}

export function Sidebar({ view, go, query, plan, projectPlan, onForgetToken }: Props): JSX.Element {
  const [text, setText] = useState("");
  const { services = [], metadata, merged } = query.data ?? {};
  const found = services.filter(({ name, project }) =>
    `${projectName(project ?? "")}/${name ?? ""}`.toLowerCase().includes(text.toLowerCase()),
  );
  const projects = byProject(found.slice(0, MAX_LISTED));
  // Services that ran at different times do not add up, so a project has no figure.
  const load = ({ total, load: mean, load_seconds: seconds }: Service | Metadata): JSX.Element => {
    if (!metadata) return <></>;
    const part = metadata.load !== null && partOfRange(seconds, metadata);
    return (
      <span class="load">
        {mean === null ? amount(total, metadata.unit) : bareLoad(mean, metadata.load_unit)}
        {total > 0 && part && <small> for {part}</small>}
      </span>
    );
  };

  const link = (
    kind: string,
    project: string | null,
    service: string | null,
    rows: Service[],
  ): JSX.Element => {
    const types = [...new Set(rows.flatMap((row) => row.types))];
    const change = { ...choice(view, project, service), ...typeFor(view, types) };
    const sameProject = view.project === (project ?? "") || (service !== null && !view.project);
    const name = service ? printable(service) : project ? projectName(project) : "All services";
    const measured = service ? rows[0] : !project && !merged && metadata;
    const versions = service ? (rows[0]?.versions.length ?? 0) : 0;
    return (
      <a
        class={kind}
        href={`?${queryString({ ...view, ...change })}`}
        title={
          service
            ? `${name}: ${count(rows[0]?.instances ?? 0, "instance")}; ${types.map(typeName).join(", ")}`
            : name
        }
        aria-current={sameProject && view.service === (service ?? "") ? "page" : undefined}
        onClick={(event) => {
          if (event.ctrlKey || event.metaKey || event.shiftKey) return;
          event.preventDefault();
          go(change);
        }}
      >
        <span class="clip">{name}</span>
        {versions > 1 && (
          <span class="badge" title={`${versions} versions in this range`}>
            ▲ {versions}
          </span>
        )}{" "}
        {measured && load(measured)}
      </a>
    );
  };
  return (
    <aside class="sidebar">
      <Logo />
      <input
        type="search"
        aria-label="Find a service"
        placeholder="Find a service"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <h3>
        Services <span>{metadata && metadata.load !== null && metadata.load_unit}</span>
      </h3>
      <nav aria-label="Services" aria-busy={query.loading}>
        {plan.all_projects && !text && services.length > 0 && link("", null, null, services)}
        {[...projects].map(([project, rows]) => (
          <div key={project} class="project">
            {project !== null &&
              link(
                "heading",
                project,
                null,
                found.filter((row) => row.project === project),
              )}
            {rows.map((row) => row.name && link(project ? "nested" : "", project, row.name, [row]))}
          </div>
        ))}
        {found.length > MAX_LISTED && <p class="note">Type to see the others.</p>}
        {!query.loading && found.length === 0 && <p class="note">{absence(query)}</p>}
      </nav>
      <footer>
        <span>{SOURCES[plan.source]}</span>
        {projectPlan.retention_seconds && (
          <span>
            Plan: {projectPlan.tier}, {lengthText(projectPlan.retention_seconds)}
          </span>
        )}
        {hasToken() && (
          <button class="link" onClick={onForgetToken}>
            Forget the token
          </button>
        )}
      </footer>
    </aside>
  );
}
