// What a policy declares, what its hooks are given and what they answer.

/** Keys and values. A missing key is `undefined`. */
export type Pairs<Value = string> = Partial<Record<string, Value>>;

interface Kinds {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  list: unknown[];
  object: Record<string, unknown>;
}

/** A top-level field of `config`. */
export type Setting = {
  [Kind in keyof Kinds]: { kind: Kind; description: string; required?: boolean; default?: Kinds[Kind] };
}[keyof Kinds];

/** A list or an object has the type of its default, if there is one. */
type ValueOf<S extends Setting> = S extends { kind: "list" | "object"; default: infer Default }
  ? Default
  : Kinds[S["kind"]];

/** The parsed `config` of a policy with these settings. */
export type ConfigOf<Settings extends Record<string, Setting>> = {
  [Name in keyof Settings]: Settings[Name] extends { default: unknown } | { required: true }
    ? ValueOf<Settings[Name]>
    : ValueOf<Settings[Name]> | undefined;
};

export interface Policy<Settings extends Record<string, Setting>> {
  name: string;
  version: string;
  summary: string;
  settings?: Settings;
  /**
   * The workload fields to fill in, such as `namespace` or `labels/KEY`.
   * The less a policy reads, the less often it is asked.
   */
  reads?: string[];
  /** Checks a config at load. Throw a `PolicyError` that names the field and the remedy. */
  validate?(config: ConfigOf<Settings>): void;
  /** Chooses the offerings for each workload. */
  instances?(request: InstancesRequest<ConfigOf<Settings>>, workload: Workload): Selection;
  /** Says whether each workload's pods may be disturbed now. */
  maintenance?(request: MaintenanceRequest<ConfigOf<Settings>>, workload: Workload): Permission;
  /** Says whether a saving is worth moving the pods. */
  consolidation?(request: ConsolidationRequest<ConfigOf<Settings>>): Verdict;
  /** Gives every offering's price per hour, in order. Only platform policies are asked. */
  pricing?(request: PricingRequest<ConfigOf<Settings>>): number[];
  /** States the limits that Tenon is to keep for the governed pods of a namespace. */
  limits?(request: LimitsRequest<ConfigOf<Settings>>): Limits;
}

/** Pods that a policy cannot tell apart. A field not listed in `reads` is empty or zero. */
export interface Workload {
  namespace: string;
  /** The pods' controller, such as `Deployment/web`. */
  owner: string;
  labels: Pairs;
  annotations: Pairs;
  /** What one pod requests: `cpu` in thousandths, the rest in whole units or bytes. */
  requests: Pairs<number>;
  priority: number;
  /** The pods concerned; none in the instances hook. */
  pods: Pod[];
  /** Needs `replicas` in `reads`. */
  replicas: Replicas;
  /** When policies stop holding the pods' node. Only in `maintenance`, with `deadline` in `reads`. */
  deadline?: Date;
  /** Absent unless the node has drifted. Only in `maintenance`, with `drift` in `reads`. */
  drift?: Drift;
  extra: Pairs;
}

/** The pods of a workload's owner. */
export interface Replicas {
  /** Pending ones included. */
  total: number;
  ready: number;
  /** Whether they are of several revisions. */
  rollingOut: boolean;
}

/** Why a node is to be replaced. */
export interface Drift {
  /** Such as `Image` or `NodePool`. `wit/policy.wit` lists them all. */
  cause: string;
  /** The image that would replace the node's, if that is another one. */
  image?: { id: string; createdAt?: Date };
}

export interface Pod {
  name: string;
  workload: Workload;
  node: string;
  startedAt?: Date;
  /** The node that a consolidation would move the pod to. A new one has no name. */
  destination?: Node;
  extra: Pairs;
}

export interface InstanceType {
  name: string;
  /** `amd64` or `arm64`. */
  architecture: string;
  cpuManufacturer: string;
  /** 7 for `m7g.large`; 0 when the name has none. */
  generation: number;
  cpuMillis: number;
  memoryMib: number;
  gpus: number;
  gpuName: string;
  /** Per GPU. */
  gpuMemoryMib: number;
  accelerators: number;
  localNvmeGb: number;
  networkMbps: number;
  ebsMbps: number;
  bareMetal: boolean;
  burstable: boolean;
  /** Left as entries, because instance types are too numerous to be worth copying. */
  extra: [string, string][];
}

/** An instance type in a zone with a capacity type. */
export interface Offering {
  /** The offering's index in the catalog, by which a `Selection` names it. */
  id: number;
  type: InstanceType;
  zone: string;
  capacityType: string;
  /** Dollars per hour. */
  price: number;
}

/** What one pool can launch. */
export interface Catalog {
  pool: string;
  launcher: string;
  instanceTypes: InstanceType[];
  /** The number of offerings. */
  size: number;
  /** Every offering, in order. Built on first use, as there may be thousands. */
  readonly offerings: Offering[];
  /** The ids of the offerings that pass a test. */
  where(keep: (offering: Offering) => unknown): number[];
  /** Like `where`, but faster: it tests each instance type once. */
  whereType(keep: (type: InstanceType) => unknown): number[];
  extra: Pairs;
}

export interface Node {
  name: string;
  pool: string;
  instanceType: string;
  zone: string;
  capacityType: string;
  pricePerHour: number;
  /** Absent for a node that is yet to be launched. */
  createdAt?: Date;
  extra: Pairs;
}

export interface Eviction {
  workload: Workload;
  at: Date;
  extra: Pairs;
}

export interface InstancesRequest<Config> {
  config: Config;
  /** The entries of the policy's `dataFrom` ConfigMaps. */
  data: Pairs;
  workloads: Workload[];
  catalog: Catalog;
  extra: Pairs;
}

export interface MaintenanceRequest<Config> {
  config: Config;
  /** The entries of the policy's `dataFrom` ConfigMaps. */
  data: Pairs;
  now: Date;
  /** `Empty`, `Underutilized`, `Drifted`, `Expired` or `Unhealthy`. */
  reason: string;
  workloads: Workload[];
  pods: Pod[];
  extra: Pairs;
}

export interface ConsolidationRequest<Config> {
  config: Config;
  /** The entries of the policy's `dataFrom` ConfigMaps. */
  data: Pairs;
  now: Date;
  removed: Node[];
  added: Node[];
  savingsPerHour: number;
  workloads: Workload[];
  /** The pods that would move, of those that the policy governs. */
  pods: Pod[];
  /** Tenon's evictions of these workloads in the last 24 hours. */
  recentEvictions: Eviction[];
  extra: Pairs;
}

export interface PricingRequest<Config> {
  config: Config;
  /** The entries of the policy's `dataFrom` ConfigMaps. */
  data: Pairs;
  catalog: Catalog;
  extra: Pairs;
}

export interface LimitsRequest<Config> {
  config: Config;
  /** The entries of the policy's `dataFrom` ConfigMaps. */
  data: Pairs;
  namespace: string;
  extra: Pairs;
}

export interface Limits {
  /** The most pods to evict in any hour, for all reasons together. */
  evictionsPerHour?: number;
  /** No node is launched for the pods if their share of the nodes' prices would then be more. */
  dollarsPerHour?: number;
  /** The least share of each workload's pods that runs on other nodes than spot ones. */
  onDemandPercent?: number;
}

export interface Selection {
  /** The ids of the offerings to keep, the most preferred tier first. The rest are refused. */
  tiers: number[][];
  reason?: string;
  /** One number above zero for each offering. Twice the score is worth twice the price. */
  scores?: number[];
  /** In place of `scores`, and cheaper: one for each of the catalog's `instanceTypes`. */
  typeScores?: number[];
}

export interface Permission {
  allow: boolean;
  reason?: string;
  /** When the answer is next expected to change. */
  until?: Date;
}

export interface Verdict {
  approve: boolean;
  reason?: string;
}

/** A date and time on the wall clocks of some time zone. */
export interface WallClock {
  year: number;
  /** 1 to 12. */
  month: number;
  day: number;
  hour: number;
  minute: number;
  second: number;
}

export interface CivilTime extends WallClock {
  /** 1 for Monday to 7 for Sunday. */
  weekday: number;
  /** Seconds ahead of UTC. */
  offsetSeconds: number;
}
