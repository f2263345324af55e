// The page as wick serve shows it: asks the API for what the view names, and lays it out.

import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";

import { AnswerView } from "./answer_view";
import { setToken } from "./api/client";
import { answerParams, selection, timeParams } from "./api/requests";
import { listServices } from "./api/services";
import {
  type Answer,
  type Catalog,
  type Incident,
  isDiff,
  type Plan,
  type Timeline,
} from "./api/types";
import { useLoad, useQuery } from "./api/use_query";
import { printable, projectName } from "./format";
import { EventsPanel } from "./incidents/events_panel";
import { MomentsPanel } from "./incidents/moments_panel";
import { typeFor } from "./kinds";
import { Compare } from "./shell/compare";
import { Filters, labelKeys, labelValues } from "./shell/filters";
import { framesChoice, OwnPicker } from "./shell/frames";
import { Icon, Logo } from "./shell/icons";
import { CopyLink, Download } from "./shell/share";
import { Sidebar } from "./shell/sidebar";
import { Failure, ForeignProject, Loading } from "./shell/states";
import { ThemeButton } from "./shell/theme";
import { TimePicker } from "./shell/time_picker";
import { MeasurePicker, TypePicker } from "./shell/type_picker";
import { GroupTable } from "./table/group_table";
import { type Interval, intervalOf } from "./time";
import { TimelinePanel } from "./timeline/timeline_panel";
import { isComparing, type Navigation, NO_CHOICE, useView } from "./view";

interface Props extends Navigation {
  plan: Plan;
  /** Counts refreshes. */
  turn: number;
  refresh: () => void;
}

/** Those that were deployed come last, in the order of their latest deploys. */
function versionsInOrder(catalog?: Catalog, timeline?: Timeline): string[] {
  const deployed = timeline?.deploys.flatMap((each) => [each.previous_version, each.version]) ?? [];
  return [...new Set([...labelValues(catalog, "version"), ...deployed].reverse())].reverse();
}

function Workspace({ view, go, plan, turn, refresh }: Props): JSX.Element {
  const navigation = { view, go };
  const isFile = plan.source === "file";
  const named = plan.projects.find(({ project }) => project === view.project);
  const projectPlan = named ?? plan;
  const isForeign = !plan.all_projects && view.project !== "" && !named;
  // By the server's clock, which is the one that judges retention.
  const skew = useMemo(() => Date.parse(plan.now) - Date.now(), [plan]);
  const allowed = (): Interval => {
    const now = Math.ceil((Date.now() + skew) / 1000) * 1000;
    return { from: now - (projectPlan.retention_seconds ?? 0) * 1000, to: now };
  };

  // Each query of a file reads all of it, so the profile goes first.
  const [answered, setAnswered] = useState(false);
  const waits = isFile && !answered && (plan.all_projects || plan.projects.length < 2);

  // The list depends on the project only where a plan may put the other projects out of reach.
  const listKey = [view.type, timeParams(view), plan.projects.length > 0 && view.project, turn];
  const services = useLoad(waits ? null : JSON.stringify(listKey), (signal) =>
    listServices(view, plan, signal),
  );

  // A link that names too little opens the busiest service that fits it.
  const needsProject = !view.project && !plan.all_projects && plan.projects.length > 1;
  const isNarrowed = view.label.length > 0 || view.trace || view.span;
  const needsService = !view.service && !view.all && !isNarrowed && !isFile;
  const busiest = services.data?.services.find(
    ({ name, project }) =>
      name && name === (view.service || name) && project === (view.project || project),
  );
  const choosing = (needsService || needsProject) && (services.loading || busiest !== undefined);
  useLayoutEffect(() => {
    if (!choosing || services.loading || !busiest) return;
    const service = needsService && {
      service: busiest.name ?? "",
      ...typeFor(view, busiest.types),
    };
    go({ project: busiest.project ?? "", ...service }, "replace");
  }, [choosing, needsService, services.loading, busiest, view, go]);

  const asked = needsProject ? { ...view, project: plan.projects[0]?.project ?? "" } : view;
  const groupBy = view.group_by || (view.service ? "instance" : "service_name");
  const route = isComparing(view) ? "diff" : "profile";
  const query = useQuery<Answer>(route, choosing ? null : answerParams(asked), turn);
  const timeline = useQuery<Timeline>(
    "timeline",
    choosing || isFile ? null : { ...selection(asked), group_by: groupBy },
    turn,
  );
  const catalog = useQuery<Catalog>(
    "labels",
    choosing || waits ? null : { ...selection(asked), label: [] },
    turn,
  ).data;
  const happened = useQuery<{ events: Incident[] }>(
    "events",
    choosing || isFile ? null : { ...selection(asked), type: "", own: view.own },
    turn,
  );
  const events = (happened.loading ? [] : (happened.data?.events ?? [])).filter(
    ({ kind }) => kind !== "deploy",
  );
  useEffect(() => setAnswered((was) => was || !query.loading), [query.loading]);
  const answer = query.loading ? undefined : query.data;
  const charted = timeline.loading ? undefined : timeline.data?.metadata;
  const shown = intervalOf(charted ?? (answer && !isDiff(answer) ? answer.metadata : undefined));

  const title =
    printable(view.service) || projectName(view.project) || (isFile ? "Profile" : "All services");
  useEffect(() => {
    document.title = `${title} · Wick`;
  }, [title]);
  const hide = (pattern: string): void =>
    go({ hide: [...new Set([...view.hide, pattern])], zoom: "", search: "" });
  const forgetToken = (): void => {
    setToken("");
    // The next token may be for other projects.
    go(NO_CHOICE);
    refresh();
  };
  return (
    <div class="workspace">
      <a
        class="skip"
        href="#main"
        onClick={(event) => {
          event.preventDefault();
          document.getElementById("main")?.focus();
        }}
      >
        Skip to the profile
      </a>
      <Sidebar
        {...navigation}
        query={services}
        plan={plan}
        projectPlan={projectPlan}
        onForgetToken={forgetToken}
      />
      <main id="main" tabIndex={-1}>
        <header class="top">
          <h1 class="clip">
            {view.service && view.project && (
              <span class="faint">{projectName(view.project)} / </span>
            )}
            {!choosing && title}
          </h1>
          <span class="spacer" />
          {!isFile && (
            <TimePicker {...navigation} plan={projectPlan} shown={shown} allowed={allowed} />
          )}
          <button class="square" aria-label="Refresh" title="Refresh" onClick={refresh}>
            <Icon name="refresh" />
          </button>
          <CopyLink view={view} answer={answer} timeline={charted} isFile={isFile} />
          <Download view={view} answer={answer} />
          <ThemeButton />
        </header>
        <div class="toolbar">
          <TypePicker {...navigation} catalog={catalog} isFile={isFile} />
          <OwnPicker {...navigation} />
          <Filters {...navigation} catalog={catalog} />
          <span class="spacer" />
          {plan.source !== "pyroscope" && (
            <button
              title="A heat map, a timeline by thread, and the longest bursts and waits"
              onClick={() => go({ moments: view.moments ? "" : "true" })}
            >
              {view.moments ? "Hide stalls" : "Find stalls"}
            </button>
          )}
          {query.data && isDiff(query.data) && (
            <MeasurePicker {...navigation} of={query.data.metadata} />
          )}
          {!isFile && (
            <Compare
              {...navigation}
              shown={shown}
              allowed={allowed}
              versions={versionsInOrder(catalog, timeline.data)}
              services={services.data?.services ?? []}
            />
          )}
        </div>
        {!isFile && (timeline.data || !query.problem) && (
          <TimelinePanel
            {...navigation}
            query={timeline}
            answer={answer}
            events={events}
            groupBy={groupBy}
            labelKeys={[...(view.service ? [] : ["service_name"]), ...labelKeys(catalog)]}
            allowed={allowed}
          />
        )}
        <EventsPanel {...navigation} events={events} />
        {view.moments && !choosing && <MomentsPanel view={asked} go={go} turn={turn} />}
        <div class="result">
          {query.loading && <Loading />}
          {query.problem &&
            (isForeign ? (
              <ForeignProject {...navigation} retry={refresh} />
            ) : (
              <Failure {...navigation} problem={query.problem} retry={refresh} />
            ))}
          {query.data && (
            <div class="answer" aria-busy={query.loading}>
              {query.data.cut && (
                <p class="warning">
                  The start of this range is left out, because the plan no longer keeps it.
                </p>
              )}
              <AnswerView
                {...navigation}
                answer={query.data}
                frames={framesChoice(view, query.data)}
                hide={hide}
              >
                <GroupTable view={asked} go={go} catalog={catalog} turn={turn} />
              </AnswerView>
            </div>
          )}
        </div>
      </main>
    </div>
  );
}

export function Explorer(): JSX.Element {
  const navigation = useView("search");
  const [turn, setTurn] = useState(0);
  const refresh = (): void => setTurn(turn + 1);
  const plan = useQuery<Plan>("plan", {}, turn);
  if (plan.data)
    return <Workspace {...navigation} plan={plan.data} turn={turn} refresh={refresh} />;
  return (
    <main class="alone">
      <Logo />
      {plan.problem ? (
        <Failure {...navigation} problem={plan.problem} retry={refresh} />
      ) : (
        <Loading />
      )}
    </main>
  );
}
