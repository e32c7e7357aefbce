
mod caching;
mod combining;
mod commands;
mod containment;
mod failure;
mod hours;
mod languages;
mod loading;
mod registry;
mod shipped;
mod sources;
mod support;
mod tenancy;
