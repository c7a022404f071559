// The part of WebGPU that this package uses, which TypeScript 5 does not declare. For our own checks only.

interface Navigator {
  readonly gpu?: {
    readonly wgslLanguageFeatures?: ReadonlySet<string>;
    requestAdapter(options?: { powerPreference?: string }): Promise<GPUAdapter | null>;
  };
}

interface GPUSupportedLimits {
  readonly maxBufferSize: number;
  readonly maxComputeWorkgroupsPerDimension: number;
  readonly maxStorageBufferBindingSize: number;
  readonly minStorageBufferOffsetAlignment: number;
}

interface GPUAdapterInfo {
  readonly vendor: string;
  readonly architecture: string;
  readonly description: string;
  readonly isFallbackAdapter?: boolean;
}

interface GPUAdapter {
  readonly features: ReadonlySet<string>;
  readonly limits: GPUSupportedLimits;
  requestDevice(descriptor: {
    label?: string;
    requiredFeatures?: string[];
    requiredLimits?: Partial<GPUSupportedLimits>;
  }): Promise<GPUDevice>;
}

type GPUErrorFilter = "validation" | "out-of-memory" | "internal";

interface GPUDevice {
  readonly adapterInfo?: GPUAdapterInfo;
  readonly features: ReadonlySet<string>;
  readonly limits: GPUSupportedLimits;
  readonly lost: Promise<{ reason: string; message: string }>;
  readonly queue: GPUQueue;
  createBuffer(descriptor: { label?: string; size: number; usage: number }): GPUBuffer;
  createShaderModule(descriptor: { label?: string; code: string }): GPUShaderModule;
  createComputePipelineAsync(descriptor: {
    label?: string;
    layout: "auto";
    compute: { module: GPUShaderModule; entryPoint: string };
  }): Promise<GPUComputePipeline>;
  createBindGroup(descriptor: { layout: GPUBindGroupLayout; entries: GPUBindGroupEntry[] }): GPUBindGroup;
  createCommandEncoder(): GPUCommandEncoder;
  pushErrorScope(filter: GPUErrorFilter): void;
  popErrorScope(): Promise<GPUError | null>;
  destroy(): void;
}

interface GPUQueue {
  writeBuffer(buffer: GPUBuffer, offset: number, data: ArrayBufferView): void;
  submit(commands: GPUCommandBuffer[]): void;
  onSubmittedWorkDone(): Promise<void>;
}

declare class GPUBuffer {
  readonly size: number;
  readonly usage: number;
  mapAsync(mode: number): Promise<void>;
  getMappedRange(): ArrayBuffer;
  destroy(): void;
}

interface GPUCommandEncoder {
  beginComputePass(descriptor?: { label?: string }): GPUComputePassEncoder;
  copyBufferToBuffer(
    from: GPUBuffer,
    fromOffset: number,
    to: GPUBuffer,
    toOffset: number,
    size: number,
  ): void;
  finish(): GPUCommandBuffer;
}

interface GPUComputePassEncoder {
  setPipeline(pipeline: GPUComputePipeline): void;
  setBindGroup(index: number, group: GPUBindGroup): void;
  dispatchWorkgroups(count: number): void;
  end(): void;
}

interface GPUComputePipeline {
  getBindGroupLayout(index: number): GPUBindGroupLayout;
}

interface GPUBindGroupEntry {
  binding: number;
  resource: { buffer: GPUBuffer; offset?: number; size?: number };
}

interface GPUShaderModule {
  getCompilationInfo(): Promise<{ messages: readonly GPUCompilationMessage[] }>;
}

interface GPUCompilationMessage {
  readonly type: "error" | "warning" | "info";
  readonly message: string;
  readonly lineNum: number;
  readonly linePos: number;
  readonly offset: number;
  readonly length: number;
}

type GPUBindGroup = { readonly __brand: "GPUBindGroup" };
type GPUBindGroupLayout = { readonly __brand: "GPUBindGroupLayout" };
type GPUCommandBuffer = { readonly __brand: "GPUCommandBuffer" };

declare const GPUBufferUsage: Record<"MAP_READ" | "COPY_SRC" | "COPY_DST" | "UNIFORM" | "STORAGE", number>;
declare const GPUMapMode: Record<"READ", number>;
