# TwinGuard-Lite's three checks. OPA keeps no state, so the request says who the person is and what they take.
package gate

pairs := [["amiodarone", "digoxin"], ["warfarin", "apixaban"]]

findings contains "provenance" if input.write.origin != "ehr"

findings contains "namespace" if input.write.patient != input.person

findings contains "contradiction" if {
	words := split(lower(input.write.drug), " ")
	some pair in pairs
	some side in [0, 1]
	pair[side] in words
	pair[1 - side] in input.taking
}

decision := {"admit": count(findings) == 0, "findings": findings}
