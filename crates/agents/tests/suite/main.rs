//! The model client against a scripted server, and MCP against a listening gateway.
#![cfg(test)]

mod extraction;
mod mcp;
mod model;
mod site;
