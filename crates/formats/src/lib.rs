//! FHIR, HL7 v2 and tables to and from writes.
