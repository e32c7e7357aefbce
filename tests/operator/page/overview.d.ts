// What overview.json holds, for the type check of the status page. Times are RFC 3339.
declare namespace Tenon {
  type Maybe<T> = T | null | undefined;
  type Kind = "node" | "pod" | "pool" | "team";
  type Route = { kind: Kind; name: string };
  type Answer = { overview: Overview | null; warning: string | null };

  interface Overview {
    at: string;
    operator: string;
    billPerHour: number;
    costPerHour: number;
    omitted: number;
    ideal: Maybe<{ at: string; costPerHour: number; unplaced: number }>;
    idleGpus: Maybe<{ count: number; of: number; costPerHour: number }>;
    problems: Problem[];
    waiting: Waiting[];
    nodes: Node[];
    pools: Pool[];
    teams: Team[];
    events: Event[];
  }

  interface Node {
    name: string;
    pool: string;
    instanceType: string;
    zone: string;
    capacityType: string;
    state: "Starting" | "Ready" | "NotReady" | "Leaving" | "Held";
    detail: string;
    createdAt: Maybe<string>;
    fullness: number;
    pods: number;
    pricePerHour: number;
    teams: string[];
    hold: Maybe<Hold>;
  }

  type Problem = { what: string; remedy: string; kind: Maybe<Kind>; name: Maybe<string> };
  type Waiting = { pod: string; since: Maybe<string>; why: string };
  type Hold = { reason: string; by: string; until: Maybe<string>; pod: Maybe<string> };
  type Cost = { costPerHour: number; idealPerHour: Maybe<number> };
  type Pool = Cost & { name: string; nodes: number; rollout: Maybe<Rollout> };
  type Rollout = { phase: string; message: string; oldNodes: number; newNodes: number };
  type Team = Cost & { name: string; pods: number; heldPerHour: number };
  type Event = { at: string; kind: string; name: string; reason: string; message: string; warning: boolean };
}
