// What the server sends. The Go types of the same names say what each field means.

/** @typedef {{line: number, text: string}} Problem */
/** @typedef {{offset: number, count: number, epoch: number, first: number}} Run */
/** @typedef {{leader: number, epoch: number, isr: number[]}} View */
/** @typedef {{broker: number, leo: number, since: number}} Follower */
/** @typedef {{cause: string, evidence: string, fix: string}} Finding */
/** @typedef {{id: number, rack?: string, status: string, active: boolean, disk?: string}} Broker */
/** @typedef {{node: number, peers?: number[], cut: boolean, text: string}} LinkFault */
/** @typedef {{position: number, until: number, text: string, kind?: string, partition?: string, doubts?: {side: number, text: string}[]}} Caption */
/** @typedef {{finding: string, remedies: {changes: string[], text: string}[]}} LossAdvice */
/** @typedef {{report: string, losses: LossAdvice[], beside?: Record<string, Show>}} Advice */
/** @typedef {{name: string, title: string, goal: string, rules: string}} Challenge */
/** @typedef {{won: boolean, findings: {met: boolean, text: string, scenario?: string}[], sequel?: string}} Verdict */
/** @typedef {{id: string, state: 'open' | 'committed' | 'aborted', records: Run[]}} Txn */
/** @typedef {{name: string, running: boolean, partitions: string[], partitionCount: number}} Member */
/** @typedef {{from: number, to: number, sent: number, arrives: number, text: string, kind: string, partition?: string}} Message */
/** @typedef {{name: string, title: string, text: string, variants: string[]}} Entry */
/** @typedef {{lessons: Entry[], challenges?: Entry[], scenarios: Entry[], sandbox: Entry, start?: Entry, versions: string[], help: string}} Catalog */
/** @typedef {{line: number, began: boolean, elapsed: number, left: number, command: string, keep?: boolean}} Action */
/** @typedef {{sides?: string[], side?: number, kafka?: string, settings?: string}} Edit */
/** @typedef {{label: string, settings: string[]}} Side */
/** @typedef {{line: number, target: string, rate: number}} Load */
/** @typedef {{text: string, variants?: string[], edit?: Edit, action?: Action, focus?: string, story?: number}} ShowRequest */

/**
 * @typedef {{value?: string, key?: string, tombstone?: boolean, marker?: 'commit' | 'abort', txn?: string, story: string,
 *   skippedBy?: string[], loss?: number, moments?: {time: number, text: string, harm?: boolean}[]}} Life
 */

/**
 * @typedef {{name: string, coordinator: number, log: string, state: string, generation: number, members?: Member[],
 *   memberCount: number, offsets?: Record<string, number>}} Group
 */

/**
 * @typedef {{group: string, running: boolean, read: number, processed: number, committed: number,
 *   skipped: number, repeated: number, member?: string, readCommitted?: boolean, done?: number[][]}} Consumer
 */

/**
 * @typedef {{broker: number, start: number, hw: number, leo: number, flushed: number, lso?: number, runs?: Run[], earlier?: boolean, removed?: Run[],
 *   why?: string, believes?: View, followers?: Follower[], waiting?: number, maxLag?: number, maxMessages?: number}} Replica
 */

/**
 * @typedef {View & {assignment: number[], elr?: number[], adding?: number[], removing?: number[], minISR: number,
 *   replicas: Replica[], lag: number, findings?: Finding[], acked: number, failed: number, lost: number,
 *   duplicated: number, diverged: number, lostRecords?: Run[], compacted?: boolean, txns?: Txn[], consumers?: Consumer[],
 *   outline?: boolean}} Partition An outline is made by the page from the map, and has no logs or counts.
 */

/**
 * @typedef {{controller: number, kraft?: boolean, store?: string, brokers: Broker[], links?: LinkFault[], groups?: Group[], brokerCount: number, down: number,
 *   partitionCount: number, offline: number, underReplicated: number}} Cluster
 */

/**
 * @typedef {{time: number, line: number, opens?: boolean, leftOut?: boolean, bare?: boolean, weight: number,
 *   position: number, hold: number, earlier?: string[], notes?: string[], output?: string,
 *   acks?: Record<string, number>, cluster?: Cluster, partitions?: Record<string, Partition | null>, map?: MapChange[]}} Frame
 */

/** @import {MapBroker, MapGroup} from './map.js' */
/** @typedef {[string, number, number, number[], number[], number?, (number[] | null)?, (number[] | null)?, (number | null)?]} MapRow */
/** @typedef {{time: number, gathered?: boolean, brokers?: MapBroker[], groups?: MapGroup[], partitions?: MapRow[]}} MapChange */

/**
 * @typedef {{kafka: string, zooKeeper: boolean, latency: number, digest: string, partitions: string[], frames: Frame[],
 *   messages: Message[], records: Record<string, Record<number, Life>>, report: string, damaged?: boolean, problems: Problem[]}} Recording
 */

/**
 * @typedef {{title: string, text: string, variants: string[], runs: Recording[], openings: {line: number, position: number}[],
 *   captions: Caption[], advice?: Advice, challenge?: Challenge, warnings: Problem[], actedAt: number, sides?: Side[], loads?: Load[]}} Show
 */

/** The nodes that are not brokers. */
export const NONE = -1, QUORUM = -2, CLIENTS = -3;

/** The weights of a frame. */
export const SAMPLE = 0, NOTABLE = 2, DAMAGE = 3;
