//! The TypeScript types of the data that crosses, made from their declarations in Rust.

use wasm_bindgen::prelude::*;

use crate::exchange::{HeaderMiss, Why};
use crate::refusal::{Cause, Complaint};

/// The types of fields, under the names that they have in Rust.
#[wasm_bindgen(typescript_custom_section)]
const FIELD_TYPES: &str = "
type bool = boolean; type u16 = number; type u32 = number; type u64 = number; type usize = number;
type Millis = number;
type String = string; type Text = string; type Vec<T> = T[]; type Option<T> = T | null | undefined;
type Refusal = Cause; type Table = object;
export type Alarm = 'memory' | 'disk' | 'fault';
export type Feature = 'transient_nonexcl_queues' | 'global_qos' | 'queue_master_locator' | 'classic_queue_mirroring';
export type Denial = 'byDefault' | 'byConfiguration';
export interface Subject { type: 'queue' | 'exchange'; name: string; vhost: string }
";

#[wasm_bindgen(typescript_custom_section)]
const CAUSE: &str = Cause::TYPESCRIPT;

#[wasm_bindgen(typescript_custom_section)]
const COMPLAINT: &str = Complaint::TYPESCRIPT;

#[wasm_bindgen(typescript_custom_section)]
const WHY: &str = Why::TYPESCRIPT;

#[wasm_bindgen(typescript_custom_section)]
const HEADER_MISS: &str = HeaderMiss::TYPESCRIPT;
