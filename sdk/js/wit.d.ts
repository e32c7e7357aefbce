// The WIT package as the JavaScript engine presents it. Only the SDK uses these types.

declare module "tenon:policy/host@1.1.0" {
  type CivilTime = import("./types.js").CivilTime & { extra: Wit.Pairs };
  const host: {
    log(level: string, message: string): void;
    toCivil(at: bigint, timeZone: string): CivilTime;
    toTimestamp(time: CivilTime, timeZone: string): bigint;
  };
  export default host;
}

declare namespace Wit {
  type Pairs = [string, string][];

  interface Workload {
    namespace: string;
    owner: string;
    labels: Pairs;
    annotations: Pairs;
    requests: [string, bigint][];
    priority: number;
    extra: Pairs;
  }

  interface Pod {
    name: string;
    workload: number;
    node: string;
    startedAt: bigint | null;
    extra: Pairs;
  }

  interface Catalog {
    pool: string;
    launcher: string;
    instanceTypes: import("./types.js").InstanceType[];
    zones: string[];
    capacityTypes: string[];
    offeringTypes: ArrayLike<number>;
    offeringZones: ArrayLike<number>;
    offeringCapacityTypes: ArrayLike<number>;
    offeringPrices: ArrayLike<number>;
    extra: Pairs;
  }

  interface Node {
    name: string;
    pool: string;
    instanceType: string;
    zone: string;
    capacityType: string;
    pricePerHour: number;
    createdAt: bigint | null;
    extra: Pairs;
  }

  interface PricingRequest {
    config: string;
    catalog: Catalog;
    extra: Pairs;
  }

  interface LimitsRequest {
    config: string;
    namespace: string;
    extra: Pairs;
  }

  interface InstancesRequest extends PricingRequest {
    workloads: Workload[];
  }

  interface DisruptionRequest {
    config: string;
    now: bigint;
    workloads: Workload[];
    pods: Pod[];
    extra: Pairs;
  }

  interface MaintenanceRequest extends DisruptionRequest {
    reason: string;
  }

  interface ConsolidationRequest extends DisruptionRequest {
    removed: Node[];
    added: Node[];
    savingsPerHour: number;
    recentEvictions: { workload: number; at: bigint; extra: Pairs }[];
  }
}
