// The ids of the canvas's nodes.

export const BRAIN_KEY = "brain";
export const MEMORY_KEY = "memory";
export const skillKey = (id: string): string => `skill:${id}`;
export const fileKey = (path: string): string => `file:${path}`;
export const toolKey = (group: string): string => `tool:${group}`;
export const channelKey = (id: string): string => `channel:${id}`;
export const clusterKey = (index: number): string => `cluster:${index}`;

/** The part of a key after its kind. */
export const nameIn = (key: string): string => key.slice(key.indexOf(":") + 1);
