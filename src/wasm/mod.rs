//! The only code that knows about JavaScript, and all dispatch by name.

pub(crate) mod dispatch;
mod read;

#[cfg(target_arch = "wasm32")]
mod allocator;
#[cfg(all(target_arch = "wasm32", feature = "whole"))]
mod audit;
#[cfg(all(target_arch = "wasm32", feature = "whole"))]
mod edge;
#[cfg(test)]
mod error_page;
#[cfg(target_arch = "wasm32")]
mod lakekeeper;
#[cfg(all(target_arch = "wasm32", feature = "whole"))]
mod lance;
#[cfg(all(target_arch = "wasm32", feature = "whole"))]
mod link;
#[cfg(all(target_arch = "wasm32", feature = "whole"))]
mod operation;
#[cfg(all(target_arch = "wasm32", feature = "whole"))]
mod orphans;
#[cfg(all(target_arch = "wasm32", feature = "whole"))]
mod plan;
#[cfg(all(target_arch = "wasm32", feature = "whole"))]
mod scheme;
#[cfg(test)]
mod types;
#[cfg(target_arch = "wasm32")]
mod values;
