//! A generational, moving Java heap with HotSpot's object layout.
